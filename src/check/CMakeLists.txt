nexa_layer(check USES syntax catalog)

if(TARGET check_test)
  target_compile_definitions(check_test PRIVATE NEXA_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
endif()
