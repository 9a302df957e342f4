nexa_layer(vm USES check value)

# These passes merge the interpreter's jumps into one, which the processor predicts badly.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(machine/dispatch.cpp PROPERTIES COMPILE_OPTIONS "-fno-gcse;-fno-crossjumping")
endif()

if(TARGET vm_test)
  target_compile_definitions(vm_test PRIVATE NEXA_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
endif()
