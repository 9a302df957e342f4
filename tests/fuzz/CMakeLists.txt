# `./dev fuzz TARGET` builds TARGET_fuzzer and runs it.
function(nexa_fuzzer name layer)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_include_directories(${name}_fuzzer PRIVATE ../unit/${layer})
  target_link_libraries(${name}_fuzzer PRIVATE nexa_${layer})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

nexa_fuzzer(check check)
target_link_libraries(check_fuzzer PRIVATE nexa_format)
nexa_fuzzer(reply providers)
