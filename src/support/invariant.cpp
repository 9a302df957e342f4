#include "support/invariant.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace nexa {

void broken_invariant(const char* expectation, std::source_location where) {
  fmt::print(stderr, "nexa: internal error in {}: expected that {}\n", where.function_name(), expectation);
  std::abort();
}

}  // namespace nexa
