#include "cli/command_line.h"

#ifdef NEXA_MIMALLOC
#include <mimalloc.h>

#include <new>

// mimalloc's own `new` aborts when memory runs out, where a run must end with a message and stay resumable.
void* operator new(std::size_t size) {
  if (void* memory = mi_malloc(size)) return memory;
  throw std::bad_alloc{};
}

void operator delete(void* memory) noexcept {
  mi_free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
  mi_free(memory);
}
#endif

int main(int argument_count, char** arguments) {
  return nexa::cli::run_command_line(argument_count, arguments);
}
