# Gives a target the project's warnings.
function(stampede_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                         $<$<BOOL:${STAMPEDE_WERROR}>:-Werror> -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  # When optimising, g++ 12 sees overlapping copies inside std::string where there are none (GCC bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# Adds every .cpp under a folder. Each subfolder compiles as one unit, since most of the time goes on headers:
# names in unnamed namespaces must therefore differ within a folder.
function(stampede_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH parent)
    cmake_path(RELATIVE_PATH parent BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${parent} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  stampede_warnings(${target})
endfunction()

# Makes each .cpp in the present folder a program, and any further files named: the target PREFIX_NAME, built as
# bin/FOLDER/NAME.
# The target PREFIX_programs builds them all.
function(stampede_programs prefix folder)
  add_custom_target(${prefix}_programs)
  file(GLOB programs CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS programs ARGN)
    cmake_path(GET source STEM name)
    add_executable(${prefix}_${name} ${source})
    set_target_properties(${prefix}_${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${folder})
    target_link_libraries(${prefix}_${name} PRIVATE stampede::stampede PkgConfig::libuv)
    stampede_warnings(${prefix}_${name})
    add_dependencies(${prefix}_programs ${prefix}_${name})
  endforeach()
endfunction()
