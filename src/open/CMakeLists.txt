nexa_layer(open USES runtime format PRIVATE nexa_sqlite)
target_compile_definitions(nexa_open PRIVATE NEXA_VERSION="${PROJECT_VERSION}")

foreach(script run_candidate parse_candidate)
  file(READ execute/${script}.py ${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS execute/${script}.py)
endforeach()
configure_file(execute/scripts.cpp.in scripts.cpp @ONLY)

file(READ schema/definitions.json schema_definitions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schema/definitions.json)
configure_file(schema/definitions.cpp.in definitions.cpp @ONLY)

target_sources(nexa_open PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/scripts.cpp ${CMAKE_CURRENT_BINARY_DIR}/definitions.cpp)
