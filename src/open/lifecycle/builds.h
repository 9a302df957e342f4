#pragma once

#include <vector>

#include "open/base/workshop.h"
#include "open/lifecycle/order.h"

// An artifact is `{schema_version, language_version, compiler_version, program_digest, environment_digest,
// results, runtime_goals}`. One that is in the store has been judged there.
namespace nexa::open {

// In the order in which they are resolved.
std::vector<const Goal*> build_goals(const Program& program);

// Gives the lock's artifact if the order is locked. Otherwise resolves every build goal afresh, and writes
// the lock. Fails with `build_blocked` if a goal is not accepted.
Value build(Workshop& workshop, Order& order);

// The same, but it reuses the latest artifact that is still admitted, and leaves the lock to the caller.
Value find_or_build(Workshop& workshop, Order& order);

// A missing key is a fault of the command, and no finding about the goal.
void refuse_missing_credential(const Value& result);

}  // namespace nexa::open
