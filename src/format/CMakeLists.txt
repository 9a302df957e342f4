nexa_layer(format USES syntax)

if(TARGET format_test)
  target_compile_definitions(format_test PRIVATE NEXA_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
endif()
