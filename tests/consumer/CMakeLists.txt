# A user's project, which finds an installed Stampede or fetches it from STAMPEDE_GIT_URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(STAMPEDE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(stampede GIT_REPOSITORY ${STAMPEDE_GIT_URL} GIT_TAG ${STAMPEDE_GIT_TAG})
  FetchContent_MakeAvailable(stampede)
else()
  find_package(stampede 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE stampede::stampede)
