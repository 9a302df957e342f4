# Needs clang:
#   cmake -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link \
#     -DNEXA_SANITIZE=ON -DNEXA_FUZZ=ON
#   ninja -C build-fuzz check_fuzzer
#   mkdir build-fuzz/corpus
#   build-fuzz/check_fuzzer build-fuzz/corpus tests/diagnostics tests/conformance
add_executable(check_fuzzer check_fuzzer.cpp)
target_include_directories(check_fuzzer PRIVATE ../unit/check)
target_link_libraries(check_fuzzer PRIVATE nexa_check)
target_link_options(check_fuzzer PRIVATE -fsanitize=fuzzer)
