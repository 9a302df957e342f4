#pragma once

#include "open/lifecycle/order.h"

// `{schema_version, compiler_version, program_digest, environment_digest, artifact_digest, artifact}`.
namespace nexa::open {

// Replaces the file in one step, unless it says just that already.
void write_lock(const Order& order, const Value& artifact);

// Gives the artifact, which has an accepted result for each build goal, in their order. Whether its evidence
// holds is yet to be seen. Fails with `lock_invalid` or `lock_mismatch`.
Value read_lock(const Order& order);

}  // namespace nexa::open
