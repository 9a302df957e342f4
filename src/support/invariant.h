#pragma once

#include <source_location>

namespace nexa {

// Stops the process, in release builds too: going on could repeat a side effect.
[[noreturn]] void broken_invariant(const char* expectation,
                                   std::source_location where = std::source_location::current());

inline void invariant(bool holds, const char* expectation,
                      std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(expectation, where);
  }
}

}  // namespace nexa
