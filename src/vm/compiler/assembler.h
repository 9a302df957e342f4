#pragma once

#include <cstdint>
#include <vector>

#include "vm/code/program.h"

namespace nexa::vm {

// A register that an instruction reads.
struct Operand {
  // Implicit: a plain register is only looked at.
  Operand(Register register_index = 0, bool consumed = false)  // NOLINT(google-explicit-constructor)
      : index{register_index}, is_consumed{consumed} {}

  Register index;
  bool is_consumed;
};

inline Operand consumed(Register index) {
  return {index, true};
}

struct Operands {
  Operand a;
  Operand b;
  Operand c;
  std::int32_t d = 0;
  std::uint8_t flags = 0;
};

// Where a jump goes. It may be used before it is placed.
struct Target {
  std::uint32_t id = 0;
};

// Thrown for a function that needs more than max_registers.
struct TooManyRegisters {
  Span span;
};

// Sets a variable until the end of a C++ scope.
template <class Setting>
class [[nodiscard]] Override {
 public:
  Override(Setting& variable, Setting value) : variable_{variable}, before_{variable} { variable = value; }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = before_; }

 private:
  Setting& variable_;
  Setting before_;
};

// Writes one chunk: its instructions, their places in the source, their handlers and the use of registers.
class Assembler {
 public:
  explicit Assembler(Chunk& chunk) : chunk_{chunk} {}

  void emit(Op op, const Operands& operands);
  Override<Span> at(Span span) { return {span_, span}; }
  Span span() const { return span_; }

  Target new_target();
  void place(Target target);
  void jump(Target target) { jump(Op::Jump, {}, true, target); }
  // Jumps if the instruction's condition comes out as `when`.
  void jump(Op op, Operands operands, bool when, Target target);
  void jump_with_immediate(Op op, Operand tested, std::int32_t immediate, bool when, Target target);

  // Gives the first of `count` new registers.
  Register allocate(std::size_t count = 1);
  // The first register that is not in use.
  Register top() const { return top_; }
  // Registers allocated from now on are free again at the end of the C++ scope.
  Override<Register> temporaries() { return {top_, top_}; }
  // Releases what the registers from `first` up to `end` hold.
  void clear(Register first, Register end);

  // Each nests in the handler that is in force.
  HandlerId add_handler(Handler::Kind kind, Register slot, Target target = {});
  HandlerId add_question_handler(std::optional<Register> note);
  HandlerId handler() const { return handler_; }
  void set_handler(HandlerId handler) { handler_ = handler; }
  Override<HandlerId> under(HandlerId handler) { return {handler_, handler}; }

  // Resolves the targets.
  void finish();

 private:
  Chunk& chunk_;
  Span span_;
  HandlerId handler_ = no_handler;
  Register top_ = 0;
  // Where each target was placed.
  std::vector<std::uint32_t> positions_;
  // The instructions whose `d` is still a target's id.
  std::vector<std::uint32_t> jumps_;
};

}  // namespace nexa::vm
