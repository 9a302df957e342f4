#pragma once

#include <fmt/core.h>

#include <set>
#include <string>
#include <vector>

#include "script.h"

namespace nexa::simulator {

// What a run promises.
enum class Rule : std::uint8_t {
  BookedOnce,
  NoWriteLost,
  ApprovedFirst,
  SyncedFirst,
  NoReplyAskedTwice,
  WithinBudget,
  ReplayAgrees,
  PrintedOnce,
  RunEnds,
  ResultPossible,
};

struct Violation {
  Rule rule{};
  std::string detail;
};

// What the world really did about one step, whatever the run believes.
struct Facts {
  // The values and the kinds of error that it has been given cause for.
  std::set<std::string> values;
  std::set<std::string> errors;
  // Empty until its write is booked.
  std::string receipt;
  int requests_in_flight = 0;
  bool was_approved = false;
  bool was_denied = false;
};

// Remembers the truth across crashes, and notes what contradicts it.
class Witness {
 public:
  explicit Witness(const Script& script) : facts_(script.steps().size()) {}

  Facts& facts(const Step& step) { return facts_[step.number]; }
  const std::vector<Violation>& violations() const { return violations_; }

  template <class... Arguments>
  void expect(bool holds, Rule rule, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
    if (!holds) violations_.push_back({rule, fmt::format(complaint, std::forward<Arguments>(arguments)...)});
  }

 private:
  std::vector<Facts> facts_;
  std::vector<Violation> violations_;
};

}  // namespace nexa::simulator
