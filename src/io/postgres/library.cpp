#include "io/postgres/library.h"

#include <fmt/core.h>

#include "io/postgres.h"
#include "io/shared_library.h"

namespace nexa::io::postgres {
namespace {

Library load() {
  SharedLibrary shared{"libpq.so.5"};
  Library functions{};
#define NEXA_FIND(name) functions.name = shared.find<decltype(PQ##name)>("PQ" #name);
  NEXA_PQ_FUNCTIONS(NEXA_FIND)
#undef NEXA_FIND
  if (!shared.failure().empty())
    throw Error(Fate::NotSent,
                fmt::format("PostgreSQL needs libpq (on Debian, libpq5): {}", shared.failure()));
  return functions;
}

}  // namespace

const Library& pq() {
  static const Library functions = load();
  return functions;
}

}  // namespace nexa::io::postgres
