#pragma once

#include <vector>

#include "disk.h"
#include "run/budget.h"

namespace nexa::simulator {

// The first three are crashes.
enum class Blow : std::uint8_t { Death, PowerLoss, FullDisk, Park, Interrupt, CancelCommand };

struct Disruption {
  Blow blow = Blow::Death;
  // How many journal writes go by first, counted from the disruption before it.
  int writes_before = 0;
  Moment moment = Moment::BeforeCommit;
  // It comes a little after that moment, when requests are under way. Not for a full disk.
  bool is_delayed = false;
};

// With a script, this decides a whole history.
struct Schedule {
  // For the clock, the network, the disk and the operator.
  std::uint64_t seed = 0;
  // One request in so many goes wrong, or none for 0.
  int fault_rarity = 0;
  bool has_run_id = false;
  run::Limits limits;
  // How often a run that failed or was stopped is tried again.
  int retries = 0;
  std::vector<Disruption> disruptions;
  Sabotage sabotage = Sabotage::None;
};

}  // namespace nexa::simulator
