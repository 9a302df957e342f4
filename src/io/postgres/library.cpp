#include "io/postgres/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "io/postgres.h"

namespace nexa::io::postgres {
namespace {

void* present(void* loaded) {
  if (loaded == nullptr) {
    throw Error(Fate::NotSent, fmt::format("PostgreSQL needs libpq (on Debian, libpq5): {}", ::dlerror()));
  }
  return loaded;
}

Library load() {
  void* handle = present(::dlopen("libpq.so.5", RTLD_LAZY | RTLD_LOCAL));
  Library functions{};
#define NEXA_FIND(name) \
  functions.name = reinterpret_cast<decltype(functions.name)>(present(::dlsym(handle, "PQ" #name)));
  NEXA_PQ_FUNCTIONS(NEXA_FIND)
#undef NEXA_FIND
  return functions;
}

}  // namespace

const Library& pq() {
  static const Library functions = load();
  return functions;
}

}  // namespace nexa::io::postgres
