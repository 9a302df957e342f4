find_package(CLI11 REQUIRED)

nexa_layer(cli USES runtime open lsp serve console intent PRIVATE CLI11::CLI11)
target_compile_definitions(nexa_cli PRIVATE NEXA_VERSION="${PROJECT_VERSION}")

add_executable(nexa main.cpp)
target_link_libraries(nexa PRIVATE nexa_cli)
if(NOT NEXA_SANITIZE)
  # Only the executable chooses an allocator; the library leaves that to its host.
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(nexa PRIVATE ${MIMALLOC_LIBRARY})
  target_compile_definitions(nexa PRIVATE NEXA_MIMALLOC)
endif()
