#include "vm/compiler/assembler.h"

#include <algorithm>

namespace nexa::vm {

void Assembler::emit(Op op, const Operands& operands) {
  std::uint8_t flags = operands.flags;
  if (operands.a.is_consumed) flags |= flag::consume_a;
  if (operands.b.is_consumed) flags |= flag::consume_b;
  if (operands.c.is_consumed) flags |= flag::consume_c;
  chunk_.code.push_back({op, flags, operands.a.index, operands.b.index, operands.c.index, operands.d});
  chunk_.sites.push_back({span_, handler_});
}

Target Assembler::new_target() {
  positions_.push_back(0);
  return {static_cast<std::uint32_t>(positions_.size() - 1)};
}

void Assembler::place(Target target) {
  positions_[target.id] = static_cast<std::uint32_t>(chunk_.code.size());
}

void Assembler::jump(Op op, Operands operands, bool when, Target target) {
  operands.d = static_cast<std::int32_t>(target.id);
  if (!when) operands.flags |= flag::negated;
  jumps_.push_back(static_cast<std::uint32_t>(chunk_.code.size()));
  emit(op, operands);
}

void Assembler::jump_with_immediate(Op op, Operand tested, std::int32_t immediate, bool when, Target target) {
  const auto bits = static_cast<std::uint32_t>(immediate);
  jump(op, {.a = tested, .b = static_cast<Register>(bits), .c = static_cast<Register>(bits >> 16U)}, when,
       target);
}

Register Assembler::allocate(std::size_t count) {
  if (top_ + count > max_registers) throw TooManyRegisters{span_};
  const Register first = std::exchange(top_, static_cast<Register>(top_ + count));
  chunk_.register_count = std::max<std::uint32_t>(chunk_.register_count, top_);
  return first;
}

void Assembler::clear(Register first, Register end) {
  if (first < end) emit(Op::Clear, {.a = first, .c = static_cast<Register>(end - first)});
}

HandlerId Assembler::add_handler(Handler::Kind kind, Register slot, Target target) {
  chunk_.handlers.push_back({.kind = kind, .slot = slot, .parent = handler_, .target = target.id});
  return static_cast<HandlerId>(chunk_.handlers.size() - 1);
}

HandlerId Assembler::add_question_handler(std::optional<Register> note) {
  const HandlerId id = add_handler(Handler::Kind::Question, note.value_or(0));
  chunk_.handlers.back().records = note.has_value();
  return id;
}

void Assembler::finish() {
  for (const std::uint32_t position : jumps_) {
    std::int32_t& distance = chunk_.code[position].d;
    distance = static_cast<std::int32_t>(positions_[distance] - position);
  }
  for (Handler& handler : chunk_.handlers) {
    const bool has_target = handler.kind == Handler::Kind::Catch || handler.kind == Handler::Kind::Cleanup;
    if (has_target) handler.target = positions_[handler.target];
  }
}

}  // namespace nexa::vm
