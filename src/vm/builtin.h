#pragma once

#include <span>
#include <variant>

#include "catalog/declaration.h"
#include "value/objects.h"
#include "vm/routine.h"

namespace nexa::vm {

class Fiber;

// One value for each declared parameter, in their order: names are resolved, defaults filled in and types
// checked. They belong to the call, so the builtin may move from them, and they last until it ends.
using Arguments = std::span<Value>;

// A method's receiver is its first parameter.
using PlainFunction = Value (*)(Arguments);
// For one that programs expect to fail often, such as `int`: returning an error costs a tenth of raising it.
using FallibleFunction = Completion (*)(Arguments);
// For a method that changes its receiver, which it gets in place. `arguments` are the others.
using ChangingMethod = Value (*)(Value& receiver, Arguments);
using ResumableFunction = Routine<Value> (*)(Fiber&, Arguments);
// The same for one that may call the program while it changes its receiver.
using ResumableChangingMethod = Routine<Value> (*)(Fiber&, Value& receiver, Arguments);

// Each file of builtins ends in a constant table of these, and gives it out as a span.
struct Builtin {
  Declaration declaration;
  std::variant<PlainFunction, FallibleFunction, ChangingMethod, ResumableFunction, ResumableChangingMethod>
      code;
};

inline bool changes_receiver(const Builtin& method) {
  return std::holds_alternative<ChangingMethod>(method.code) ||
         std::holds_alternative<ResumableChangingMethod>(method.code);
}

using Builtins = std::span<const Builtin>;

}  // namespace nexa::vm
