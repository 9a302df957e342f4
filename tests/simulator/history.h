#pragma once

#include "machine.h"
#include "schedule.h"
#include "witness.h"

namespace nexa::simulator {

struct Verdict {
  std::vector<Violation> violations;
  // If there are any: the stays with their prints, and the journal.
  std::string account;
  int crashes = 0;
  int journal_writes = 0;
};

// Sees one run of the script through to its end, over as many stays as the schedule makes it take, and checks
// it.
Verdict live_through(Machine& machine, const Script& script,
                     const std::shared_ptr<const runtime::Program>& program, const Schedule& schedule);

}  // namespace nexa::simulator
