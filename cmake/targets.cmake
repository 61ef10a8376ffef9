# Gives a target the project's warnings.
function(stampede_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                         $<$<BOOL:${STAMPEDE_WERROR}>:-Werror> -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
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
