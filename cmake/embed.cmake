# Compiles sql/ and assets/ into the library, as the table that lib/text/embedded.hpp declares.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(path IN LISTS FILES)
    file(READ ${ROOT}/${path} text)
    string(APPEND entries "        {\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"text/embedded.hpp\"\n"
       "std::vector<stampede::text::EmbeddedFile> stampede::text::embedded_files() {\n"
       "    return {\n${entries}    };\n}\n")
  return()
endif()

function(stampede_embed target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} sql/*.sql assets/*)
  set(output ${PROJECT_BINARY_DIR}/embedded_files.cpp)
  add_custom_command(OUTPUT ${output} DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output} "-DFILES=${files}"
                             -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${output})
endfunction()
