#pragma once

#include <string>

#include "cli/options.h"
#include "cli/terminal.h"
#include "runtime/runtime.h"

namespace nexa::cli {

namespace exit_codes {
inline constexpr int success = 0;
inline constexpr int failed = 1;
inline constexpr int refused = 2;
inline constexpr int waiting = 3;
inline constexpr int outcome_unknown = 4;
inline constexpr int budget_exhausted = 5;
inline constexpr int fault = 70;
inline constexpr int timed_out = 124;
inline constexpr int signal_base = 128;
inline constexpr int cancelled = 130;
}  // namespace exit_codes

// What one command works with.
struct Session {
  explicit Session(const Options& given)
      : options{given}, platform{given.store}, runtime{platform}, terminal{platform, given.json} {}

  const Options& options;
  runtime::LocalPlatform platform;
  runtime::Runtime runtime;
  Terminal terminal;
  // What suggested commands give as `--store`. Empty if they need none.
  std::string shown_store = options.store;

  // `nexa WORDS...`, quoted for a shell, with that `--store`.
  std::string command(const std::vector<std::string>& words) const;
};

}  // namespace nexa::cli
