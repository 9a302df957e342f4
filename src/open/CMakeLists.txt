nexa_layer(open USES runtime)
target_compile_definitions(nexa_open PRIVATE NEXA_VERSION="${PROJECT_VERSION}")

foreach(script run_candidate parse_candidate)
  file(READ execute/${script}.py ${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS execute/${script}.py)
endforeach()
configure_file(execute/scripts.cpp.in scripts.cpp @ONLY)
target_sources(nexa_open PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/scripts.cpp)
