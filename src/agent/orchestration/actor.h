#pragma once

#include "agent/orchestration/flow.h"

namespace nexa::agent {

// Cancels the flow's actors and waits for them. Gives null, or the error to raise for one that was never
// awaited.
vm::Routine<Value> dismiss_actors(run::Task& task, Flow& flow);

}  // namespace nexa::agent
