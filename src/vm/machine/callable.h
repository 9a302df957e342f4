#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vm/code/program.h"
#include "vm/fiber.h"

namespace nexa::vm {

// What every Tag::Function holds.
class Function : public Handle {
 public:
  // Null for a native function.
  const Chunk* chunk() const { return chunk_; }
  virtual std::string_view name() const = 0;

  std::string_view type_name() const final { return "function"; }
  std::string display() const final { return fmt::format("<fn {}>", name()); }

 protected:
  explicit Function(const Chunk* chunk) : chunk_{chunk} {}

 private:
  const Chunk* chunk_;
};

class Closure final : public Function {
 public:
  Closure(const Chunk& chunk, std::vector<Value> captured)
      : Function{&chunk}, captured_{std::move(captured)} {}

  std::string_view name() const override { return chunk()->info.name; }
  std::span<const Value> captured() const { return captured_; }

 private:
  std::vector<Value> captured_;
};

inline const Function& as_function(const Value& value) {
  return static_cast<const Function&>(value.as_handle());
}

// Null unless the value is a closure.
inline const Chunk* chunk_of(const Value& value) {
  return value.is(Tag::Function) ? as_function(value).chunk() : nullptr;
}

// Fills in the registers that a call of the closure has for what it captured, and for itself.
inline void give_captures(const Value& closure, Value* registers) {
  const auto& function = static_cast<const Closure&>(as_function(closure));
  const Chunk& chunk = *function.chunk();
  for (std::size_t index = 0; index < chunk.captures.size(); ++index)
    registers[chunk.captures[index]] = function.captured()[index];
  if (chunk.itself) registers[*chunk.itself] = closure;
}

Value make_closure(const Chunk& chunk, std::vector<Value> captured = {});

// What is usually called by name, as a value.
Value make_builtin_function(const Signature& signature);
Value make_record_constructor(const RecordLayout& layout);
Value make_error_constructor(const ErrorKind& kind);
Value make_box_constructor(Tag tag);
// A thunk that gives this value.
Value make_constant_function(Value value);

// Moves from the fields. One that is unset becomes null, and the others are checked against their types.
Value build_record(const RecordLayout& layout, std::span<Value> fields);
// Raises a TypeViolation.
void enforce(const TypeCheck& check, const Value& value);
std::string describe_violation(const TypeCheck& check, const Value& value);

// A routine that has its result already.
Routine<Value> ready(Value value);

// Calls anything but a closure.
Routine<Value> call_native(Fiber& fiber, Value callee, std::vector<Value> arguments, Value named);
// The library must have that intrinsic.
Routine<Value> call_intrinsic(Fiber& fiber, std::string_view name, std::vector<Value> arguments);
bool has_intrinsic(const Fiber& fiber, std::string_view name);

inline bool is_foreign(const Value& value) {
  return value.is(Tag::Handle) && value.as_handle().is_foreign();
}

// Whether Python should be given this call in place of the builtin.
bool belongs_to_python(const Signature& signature, std::span<const Value> arguments);
Routine<Value> call_builtin(Fiber& fiber, const Signature& signature, std::vector<Value> arguments,
                            Value named);

}  // namespace nexa::vm
