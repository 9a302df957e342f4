#pragma once

#include "vm/fiber.h"
#include "vm/type.h"

namespace nexa::vm {

// `verify "claim" against subject`. Asks the judge only what it cannot decide itself.
Routine<bool> claim_holds(Fiber& fiber, Value claim, Value subject);

// Whether the claims of the aliases within a type hold for the parts of a value that fits it.
Routine<bool> type_claims_hold(Fiber& fiber, const Type& type, Value value);

}  // namespace nexa::vm
