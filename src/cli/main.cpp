#include <cstddef>

#include <sys/resource.h>

#include <algorithm>

#include "cli/command_line.h"
#include "open/execute/worker.h"
#include "value/meter.h"

#ifdef NEXA_MIMALLOC
#include <mimalloc.h>

#include <new>

// mimalloc's own `new` aborts when memory runs out, where a run must end with a message and stay resumable.
void* operator new(std::size_t size) {
  void* memory = mi_malloc(size);
  if (memory == nullptr) throw std::bad_alloc{};
  if (nexa::meter::is_on()) [[unlikely]] {
    nexa::meter::count_allocation(mi_usable_size(memory));
  }
  return memory;
}

void operator delete(void* memory) noexcept {
  if (nexa::meter::is_on()) [[unlikely]] {
    nexa::meter::count_release(mi_usable_size(memory));
  }
  mi_free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}
#else
// ASan keeps its own allocator, and tells these of its work. g++ has no header for them.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" std::size_t __sanitizer_get_allocated_size(const volatile void* memory);
extern "C" int __sanitizer_get_ownership(const volatile void* memory);

extern "C" [[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void* /*memory*/,
                                                                       std::size_t size) {
  if (nexa::meter::is_on()) nexa::meter::count_allocation(size);
}

extern "C" [[gnu::visibility("default")]] void __sanitizer_free_hook(const volatile void* memory) {
  if (nexa::meter::is_on() && __sanitizer_get_ownership(memory) != 0) {
    nexa::meter::count_release(__sanitizer_get_allocated_size(memory));
  }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

namespace {

// Each request in flight takes a descriptor. The usual limit of 1,024 is only there for `select`.
void allow_many_files() {
  constexpr rlim_t most_files = 65536;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, most_files));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

int main(int argument_count, char** arguments) {
  if (argument_count == 2 && arguments[1] == nexa::open::worker_argument) nexa::open::serve_as_worker();
  allow_many_files();
  return nexa::cli::run_command_line(argument_count, arguments);
}
