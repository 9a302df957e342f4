#pragma once

#include <memory>
#include <string>

#include "open/base/workshop.h"
#include "open/resolve/budget.h"
#include "run/effect.h"

namespace nexa::open {

// What every step of one run works with. A run that goes on after a kill has the same environment, but
// perhaps another budget and another machine: only effects may look at those.
struct Bench {
  run::Task& task;
  Workshop& workshop;
  const Environment& environment;
  const Budget& budget;
  std::shared_ptr<Executor> executor;
};

// An outcome that blocks the goal with that reason, and says nothing about the candidate.
run::Outcome blocked_by(std::string_view code, const std::string& message);

// As `run::perform`, but such an outcome is thrown as a Failure.
vm::Routine<Value> perform_or_block(run::Task& task, run::Effect effect);

}  // namespace nexa::open
