#pragma once

namespace nexa::cli::exit_codes {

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

}  // namespace nexa::cli::exit_codes
