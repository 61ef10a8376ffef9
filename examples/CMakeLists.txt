# Debian describes cpp-httplib to pkg-config; elsewhere it is one header.
pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
find_path(HTTPLIB_INCLUDE_DIR httplib.h)
if(HTTPLIB_INCLUDE_DIR)
  set(shortener urls/url_shortener.cpp)
else()
  message(STATUS "The example url_shortener is left out: install libcpp-httplib-dev, or cpp-httplib")
endif()

stampede_programs(example examples urls/url_reshard.cpp ${shortener})

target_link_libraries(example_url_reshard PRIVATE OpenSSL::Crypto)
if(shortener)
  target_include_directories(example_url_shortener SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
  target_link_libraries(example_url_shortener PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json
                        $<TARGET_NAME_IF_EXISTS:PkgConfig::httplib>)
endif()
