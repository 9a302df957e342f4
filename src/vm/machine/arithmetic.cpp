#include <array>

#include "syntax/ast.h"
#include "value/operators.h"
#include "vm/intrinsics.h"
#include "vm/machine/machine.h"

namespace nexa::vm {
namespace {

using ast::CompareOp;

bool holds(CompareOp op, const Value& left, const Value& right) {
  switch (op) {
    case CompareOp::Equal: return equal(left, right);
    case CompareOp::NotEqual: return !equal(left, right);
    case CompareOp::Less: return std::is_lt(compare(left, right, "<"));
    case CompareOp::LessEqual: return std::is_lteq(compare(left, right, "<="));
    case CompareOp::Greater: return std::is_gt(compare(left, right, ">"));
    case CompareOp::GreaterEqual: return std::is_gteq(compare(left, right, ">="));
    default: return contains(right, left);
  }
}

// Whether an object is null needs no question to Python.
bool needs_python(CompareOp op, const Value& left, const Value& right) {
  if (op == CompareOp::In) return is_foreign(right);
  return (is_foreign(left) && !right.is_null()) || (is_foreign(right) && !left.is_null());
}

std::string_view python_name(CompareOp op) {
  constexpr auto names = std::to_array<std::string_view>({"eq", "ne", "lt", "le", "gt", "ge", "contains"});
  return names[static_cast<std::size_t>(op)];
}

struct Arithmetic {
  std::string_view python_name;
  Value (*calculate)(const Value&, const Value&);
};

Arithmetic arithmetic_of(Op op) {
  switch (op) {
    case Op::Subtract: return {"sub", subtract};
    case Op::Multiply: return {"mul", multiply};
    case Op::Divide: return {"truediv", divide};
    default: return {"mod", modulo};
  }
}

Routine<Value> join_displays(Fiber& fiber, Value left, Value right) {
  Value joined = co_await display_text(fiber, std::move(left));
  joined.append_text(co_await display_text(fiber, std::move(right)));
  co_return joined;
}

}  // namespace

void Machine::ask_python(std::string_view operation, std::vector<Value> operands, Use use) {
  // What happens inside a Python object is no change to the field that holds it.
  guards_.clear();
  await(call_intrinsic(fiber_, intrinsics::python_operation, {operation, make_list(std::move(operands))}),
        use);
}

void Machine::add(const Instruction& instruction, const Value& right) {
  Value& left = at(instruction.b);
  if (is_foreign(left) || is_foreign(right)) [[unlikely]] {
    if (!left.is(Tag::String) && !right.is(Tag::String))
      return ask_python("add", {take_b(instruction), right});
    return await(join_displays(fiber_, take_b(instruction), right));
  }
  if (instruction.a == instruction.b) return add_to(left, right);
  Value sum = take_b(instruction);
  add_to(sum, right);
  at(instruction.a) = std::move(sum);
}

void Machine::calculate(const Instruction& instruction, Op op, const Value& right) {
  const Value left = take_b(instruction);
  const Arithmetic arithmetic = arithmetic_of(op);
  if (is_foreign(left) || is_foreign(right)) return ask_python(arithmetic.python_name, {left, right});
  at(instruction.a) = arithmetic.calculate(left, right);
}

void Machine::negate_operand(const Instruction& instruction) {
  const Value operand = take_b(instruction);
  if (is_foreign(operand)) return ask_python("neg", {operand});
  at(instruction.a) = negate(operand);
}

void Machine::compare_operands(const Instruction& instruction) {
  const auto op = static_cast<CompareOp>(instruction.d);
  const Value left = take_b(instruction);
  const Value right = take_c(instruction);
  if (!needs_python(op, left, right)) {
    at(instruction.a) = holds(op, left, right);
  } else if (op == CompareOp::In) {
    ask_python(python_name(op), {right, left});
  } else {
    ask_python(python_name(op), {left, right});
  }
}

void Machine::compare_and_jump(const Instruction& instruction, Relation relation, const Value& right) {
  constexpr std::array ops{CompareOp::Equal, CompareOp::Less, CompareOp::LessEqual, CompareOp::Greater,
                           CompareOp::GreaterEqual};
  const CompareOp op = ops[static_cast<std::size_t>(relation)];
  const Value left = take_a(instruction);
  if (needs_python(op, left, right)) return ask_python(python_name(op), {left, right}, Use::Branch);
  branch(instruction, holds(op, left, right));
}

}  // namespace nexa::vm
