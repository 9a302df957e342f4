#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "vm/code/program.h"
#include "vm/fiber.h"

// A change inside a struct's field, as in `cart.lines.append(line)`, must keep the field's annotation and the
// struct's invariants true. It is made in place and then checked, and is undone if it is refused: working on
// a copy would make every such loop quadratic.
namespace nexa::vm {

// A field that a change lies within, and that needs checking afterwards.
struct Guard {
  const RecordLayout* layout = nullptr;
  const Value* record = nullptr;
  std::uint32_t field = 0;
};
// Outermost first.
using Guards = std::vector<Guard>;

bool have_invariants(const Guards& guards);
// The TypeViolation of the innermost field that no longer fits its annotation, or null.
Value find_violation(const Guards& guards);

// Each is made before the change, and is harmless if the change then fails.
using Undo = std::function<void()>;
// Holds on to the old value, so a change within that copies it.
Undo undo_anything(Value& target);
// For `+=`.
Undo undo_addition(Value& target);
// For setting an item of a list or map.
Undo undo_item(Value& container, const Value& key);
// For a builtin method that changes its receiver.
Undo undo_method(std::string_view name, Value& receiver, Arguments arguments);

// Runs `change`, and then the checks, even if it failed. Gives its result.
Routine<Value> uphold(Fiber& fiber, Routine<Value> change, Guards guards, Undo undo);

}  // namespace nexa::vm
