#pragma once

#include <memory>
#include <optional>

#include "schedule.h"
#include "witness.h"

namespace nexa::simulator {

class Machine;

struct Tally {
  std::uint64_t programs = 0;
  std::uint64_t schedules = 0;
  std::uint64_t crashes = 0;
};

struct Search {
  // Only one schedule in so many is run. Those that are run are the same as without this.
  int thinning = 1;
  Sabotage sabotage = Sabotage::None;
  // If set, violations of the other rules are passed over.
  std::optional<Rule> only_rule;
};

// Crashes programs at each of their journal writes, in every way, and then at random.
class Explorer {
 public:
  explicit Explorer(Search search = {});
  ~Explorer();

  // Each gives the first failure: the program, its history, its journal and what was violated.
  std::optional<std::string> explore(std::uint64_t seed);
  std::optional<std::string> explore(const Script& script, std::uint64_t seed);

  const Tally& tally() const { return tally_; }

 private:
  Search search_;
  std::unique_ptr<Machine> machine_;
  Tally tally_;
};

}  // namespace nexa::simulator
