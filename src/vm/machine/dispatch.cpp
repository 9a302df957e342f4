// The interpreter's loop. It has the quick case of each common instruction, and nothing that can raise:
// whatever else turns up goes to Machine::perform, which starts the instruction afresh.

#include <functional>
#include <memory>

#include "value/meter.h"
#include "vm/machine/machine.h"

#define NEXA_INLINE [[gnu::always_inline]] inline

namespace nexa::vm {
namespace {

[[gnu::noinline]] void drop(Value& object) {
  object = Value{};
}

NEXA_INLINE void vacate(Value& slot) {
  if (slot.is_object()) [[unlikely]] {
    drop(slot);
  }
}

// `source` is a number, or a Value that does not live inside what `slot` holds.
template <class Source>
NEXA_INLINE void store(Value& slot, Source&& source) {
  vacate(slot);
  std::construct_at(&slot, std::forward<Source>(source));
}

NEXA_INLINE bool are(Tag tag, const Value& left, const Value& right) {
  return left.is(tag) && right.is(tag);
}

NEXA_INLINE bool is_small_number(const Value& value) {
  return is_among(value, tags(Tag::Int, Tag::Float));
}

NEXA_INLINE double as_double(const Value& number) {
  return number.is(Tag::Int) ? static_cast<double>(number.as_int()) : number.as_float();
}

struct Sum : std::plus<> {
  static bool overflows(std::int64_t left, std::int64_t right, std::int64_t* result) {
    return __builtin_add_overflow(left, right, result);
  }
};
struct Difference : std::minus<> {
  static bool overflows(std::int64_t left, std::int64_t right, std::int64_t* result) {
    return __builtin_sub_overflow(left, right, result);
  }
};
struct Product : std::multiplies<> {
  static bool overflows(std::int64_t left, std::int64_t right, std::int64_t* result) {
    return __builtin_mul_overflow(left, right, result);
  }
};

template <class Operation>
NEXA_INLINE bool try_integers(Value& result, std::int64_t left, std::int64_t right) {
  std::int64_t exact = 0;
  if (Operation::overflows(left, right, &exact)) [[unlikely]] {
    return false;
  }
  store(result, exact);
  return true;
}

template <class Operation>
NEXA_INLINE bool try_arithmetic(Value& result, const Value& left, const Value& right) {
  if (are(Tag::Int, left, right)) [[likely]] {
    return try_integers<Operation>(result, left.as_int(), right.as_int());
  }
  if (!is_small_number(left) || !is_small_number(right)) return false;
  store(result, Operation{}(as_double(left), as_double(right)));
  return true;
}

template <class Operation>
NEXA_INLINE bool try_arithmetic(Value& result, const Value& left, std::int32_t right) {
  if (left.is(Tag::Int)) [[likely]] {
    return try_integers<Operation>(result, left.as_int(), right);
  }
  if (!left.is(Tag::Float)) return false;
  store(result, Operation{}(left.as_float(), right));
  return true;
}

// Two integers may be too large to divide as doubles.
NEXA_INLINE bool try_divide(Value& result, const Value& left, const Value& right) {
  if (!is_small_number(left) || !is_small_number(right) || are(Tag::Int, left, right)) return false;
  if (as_double(right) == 0) return false;
  store(result, as_double(left) / as_double(right));
  return true;
}

// The divisor is positive.
NEXA_INLINE void store_remainder(Value& result, std::int64_t dividend, std::int64_t divisor) {
  const std::int64_t remainder = dividend % divisor;
  store(result, remainder < 0 ? remainder + divisor : remainder);
}

// Null unless `list` is one and the index is within it, counting from the start.
NEXA_INLINE const Value* item_of(const Value& list, const Value& index) {
  if (!list.is_sequence() || !index.is(Tag::Int)) return nullptr;
  const List& items = list.as_list();
  return static_cast<std::uint64_t>(index.as_int()) < items.size() ? &items[index.as_int()] : nullptr;
}

// The same for changing the item, which needs the list to have no other owner.
NEXA_INLINE Value* own_item_of(Value& list, const Value& index) {
  if (!list.is(Tag::List) || item_of(list, index) == nullptr || list.is_shared()) return nullptr;
  return &list.own_list().edit(index.as_int());
}

// Null unless `record` is of the type that the site last saw.
NEXA_INLINE Value* field_of(const Value& record, const FieldSite& site) {
  if (!record.is(Tag::Struct) || record.as_record().type != site.type) return nullptr;
  return &static_cast<Record*>(record.as_object())->fields()[site.index];
}

NEXA_INLINE Value& held_by(Value& holder) {
  return holder.is(Tag::Place) ? *holder.as_place() : holder;
}

// Copies `part` out of register b.
NEXA_INLINE void load_part(Value* registers, const Instruction& instruction, const Value& part) {
  Value copy = part;
  if (instruction.has(flag::consume_b)) vacate(registers[instruction.b]);
  store(registers[instruction.a], std::move(copy));
}

// Stores register c in `part` of the holder in register a, if that is the only owner of its object.
NEXA_INLINE bool try_store_part(Value* registers, const Instruction& instruction, Value* part) {
  Value& holder = registers[instruction.a];
  if (part == nullptr || held_by(holder).is_shared()) return false;
  if (instruction.has(flag::consume_a) && !holder.is(Tag::Place)) return false;
  if (instruction.has(flag::consume_c)) {
    store(*part, std::move(registers[instruction.c]));
  } else {
    store(*part, registers[instruction.c]);
  }
  return true;
}

// The three registers of a walk are described at Op::Iterate and Op::Range.
NEXA_INLINE bool try_next(Value& item, Value* walk) {
  const auto position = static_cast<std::uint64_t>(walk[1].as_int());
  if (walk[0].is(Tag::Int)) {
    const auto passes_left = static_cast<std::uint64_t>(walk[0].as_int());
    if (passes_left == 0) return false;
    std::construct_at(&walk[0], passes_left - 1);
    std::construct_at(&walk[1], position + static_cast<std::uint64_t>(walk[2].as_int()));
    store(item, position);
    return true;
  }
  const std::vector<Value>& items = walk[0].items();
  if (position == items.size()) return false;
  std::construct_at(&walk[1], position + 1);
  store(item, items[position]);
  return true;
}

NEXA_INLINE void vacate(Value* first, const Value* end) {
  for (; first != end; ++first) vacate(*first);
}

// Ends the call whose registers these are, and gives its result to the caller.
NEXA_INLINE void hand_back(Value* registers, const Instruction& instruction, Value& destination) {
  store(destination, std::move(registers[instruction.a]));
  vacate(registers, registers + instruction.c);
}

}  // namespace

// NOLINTBEGIN(readability-function-cognitive-complexity, bugprone-macro-parentheses)
#define A registers[ip->a]
#define B registers[ip->b]
#define C registers[ip->c]
#define DISPATCH() goto* labels[static_cast<std::size_t>(ip->op)]
#define NEXT() \
  ++ip;        \
  DISPATCH()
#define NEXT_IF(is_done)       \
  if (!(is_done)) [[unlikely]] \
    goto perform;              \
  NEXT()
// Each jump has a dispatch of its own, which the processor predicts far better than a shared one.
#define TAKE_TURN()                         \
  if (*turns_ <= turns_floor_) [[unlikely]] \
    goto owe_turn;                          \
  --*turns_
#define JUMP()                  \
  {                             \
    const int distance = ip->d; \
    ip += distance;             \
    if (distance <= 0) {        \
      TAKE_TURN();              \
    }                           \
    DISPATCH();                 \
  }
#define JUMP_IF(holds)                          \
  if ((holds) != ip->has(flag::negated)) JUMP() \
  NEXT()
#define COMPARE(OPERATOR)                    \
  if (are(Tag::Int, A, B)) [[likely]] {      \
    JUMP_IF(A.as_int() OPERATOR B.as_int()); \
  }                                          \
  if (!are(Tag::Float, A, B)) goto perform;  \
  JUMP_IF(A.as_float() OPERATOR B.as_float())
#define COMPARE_INT(OPERATOR)       \
  if (!A.is(Tag::Int)) [[unlikely]] \
    goto perform;                   \
  JUMP_IF(A.as_int() OPERATOR ip->immediate())
// For an instruction that is common enough to skip the switch in `perform`.
#define CALL_OUT(call)   \
  frame_->next = ip + 1; \
  call;                  \
  goto reload

void Machine::execute() {
#define NEXA_LABEL(name, operands) &&name,
#define NEXA_METERED_LABEL(name, operands) &&pay_fuel,
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  static const void* const plain_labels[] = {NEXA_OPCODES(NEXA_LABEL)};
  static const void* const metered_labels[] = {NEXA_OPCODES(NEXA_METERED_LABEL)};
  // NOLINTEND(modernize-avoid-c-arrays)
#undef NEXA_LABEL
#undef NEXA_METERED_LABEL
  // Under the meter each instruction makes a detour, so the instructions themselves know nothing of fuel.
  const void* const* const labels = meter::is_on() ? metered_labels : plain_labels;

  const Instruction* ip = nullptr;
  Value* registers = nullptr;
  // The call that `enter` is to make.
  const Chunk* callee = nullptr;
  Value* receiver = nullptr;

reload:
  if (state_ != State::Running) [[unlikely]] {
    return;
  }
  ip = frame_->next;
  registers = frame_->registers;
  DISPATCH();

pay_fuel:
  meter::spend(1);
  goto* plain_labels[static_cast<std::size_t>(ip->op)];

owe_turn:
  frame_->next = ip;
  state_ = State::OwingTurn;
  return;

  // clang-format off
Move:
  if (ip->has(flag::consume_b)) store(A, std::move(B)); else store(A, B);
  NEXT();
LoadInt:      store(A, ip->d); NEXT();
LoadConstant: store(A, program_.constants[ip->d]); NEXT();
LoadGlobal:   store(A, globals_.values[ip->d]); NEXT();
Clear:        vacate(&A, &A + ip->c); NEXT();
CheckBound:   NEXT_IF(!A.is_unset());
CheckType:    NEXT_IF(is_among(A, program_.checks[ip->d].sure));
Place:        store(A, Value::place(&B)); NEXT();

Add:          NEXT_IF(try_arithmetic<Sum>(A, B, C));
Subtract:     NEXT_IF(try_arithmetic<Difference>(A, B, C));
Multiply:     NEXT_IF(try_arithmetic<Product>(A, B, C));
Divide:       NEXT_IF(try_divide(A, B, C));
AddInt:       NEXT_IF(try_arithmetic<Sum>(A, B, ip->d));
SubtractInt:  NEXT_IF(try_arithmetic<Difference>(A, B, ip->d));
MultiplyInt:  NEXT_IF(try_arithmetic<Product>(A, B, ip->d));
Remainder:
  if (!are(Tag::Int, B, C) || C.as_int() <= 0) [[unlikely]] goto perform;
  store_remainder(A, B.as_int(), C.as_int());
  NEXT();
RemainderInt:
  if (!B.is(Tag::Int)) [[unlikely]] goto perform;
  store_remainder(A, B.as_int(), ip->d);
  NEXT();

Jump:                  JUMP();
JumpIfEqual:           COMPARE(==);
JumpIfLess:            COMPARE(<);
JumpIfLessEqual:       COMPARE(<=);
JumpIfGreater:         COMPARE(>);
JumpIfGreaterEqual:    COMPARE(>=);
JumpIfEqualInt:        COMPARE_INT(==);
JumpIfLessInt:         COMPARE_INT(<);
JumpIfLessEqualInt:    COMPARE_INT(<=);
JumpIfGreaterInt:      COMPARE_INT(>);
JumpIfGreaterEqualInt: COMPARE_INT(>=);
JumpIfTag:             JUMP_IF(is_among(A, ip->immediate()));
JumpIfTrue:
  if (!A.is(Tag::Bool)) goto perform;
  JUMP_IF(A.as_bool());
Next:
  if (try_next(A, &B)) [[likely]] JUMP();
  NEXT();
  // clang-format on

GetField:
  if (const Value* field = field_of(B, program_.fields[ip->d])) [[likely]] {
    load_part(registers, *ip, *field);
    NEXT();
  }
  CALL_OUT(read_field(*ip, take_b(*ip)));
GetIndex:
  if (const Value* item = item_of(B, C)) [[likely]] {
    load_part(registers, *ip, *item);
    NEXT();
  }
  CALL_OUT(read_index(*ip, take_b(*ip), take_c(*ip)));
SetField: {
  const FieldSite& site = program_.fields[ip->d];
  NEXT_IF(is_among(C, site.storable) && try_store_part(registers, *ip, field_of(held_by(A), site)));
}
SetIndex:
  if (try_store_part(registers, *ip, own_item_of(held_by(A), B))) {
    NEXT();
  }
  if (A.is(Tag::Map) && B.is(Tag::String) && !ip->has(flag::consume_a | flag::consume_b)) {
    CALL_OUT(A.own_map().set(B, take_c(*ip)));
  }
  CALL_OUT(write_index(*ip));

Interpolate:
  CALL_OUT(interpolate(*ip));

CallBuiltin:
  CALL_OUT(call_in_registers(*ip, *program_.signatures[ip->d]));
CallMethod: {
  const MethodSite& site = program_.methods[ip->d];
  if (B.is(site.tag)) {
    CALL_OUT(call_in_registers(*ip, *site.builtin));
  }
  const Value& object = held_by(B);
  if (!object.is(Tag::Struct) || object.as_record().type != site.type ||
      ip->c != site.chunk->parameter_count || ip->has(flag::named | flag::keep) ||
      B.is(Tag::Place) != site.chunk->changes_self) {
    CALL_OUT(call_method(*ip));
  }
  callee = site.chunk;
  receiver = B.is(Tag::Place) ? B.as_place() : nullptr;
  goto enter;
}
CallChunk:
  callee = program_.chunks[ip->d].get();
  receiver = nullptr;
enter:
  if (frame_ == &frames_.back() || !frame_->segment->has_room(&B, *callee)) [[unlikely]] {
    goto perform;
  }
  registers = &B;
  if (receiver != nullptr) std::construct_at(registers, std::move(*receiver));
  for (std::uint32_t index = ip->c; index < callee->variable_count; ++index) {
    std::construct_at(&registers[index], Value::unset());
  }
  frame_->next = ip + 1;
  ip = callee->code.data();
  frame_[1] = {.chunk = callee, .registers = registers, .segment = frame_->segment, .receiver = receiver};
  ++frame_;
  TAKE_TURN();
  DISPATCH();

Return: {
  if (frame_->from_routine || frame_->has_flow_state) [[unlikely]] {
    goto perform;
  }
  if (frame_->receiver != nullptr) {
    if (ip->a == 0) goto perform;
    store(*frame_->receiver, std::move(registers[0]));
  }
  const Frame& caller = *--frame_;
  hand_back(registers, *ip, caller.registers[caller.next[-1].a]);
  ip = caller.next;
  registers = caller.registers;
  DISPATCH();
}

  // clang-format off
Collect: Rebind: Negate: Compare:
JumpIfSized: JumpIfAtLeast: JumpIfRecord: JumpIfKey: JumpIfKind: JumpIfFits: JumpIfFlowState:
Iterate: Range: MakeList: MakeTuple: MakeMap: MakeRecord: MakeClosure: Wrap:
GetSlice: GetPart: PlaceField: PlaceIndex: Grow:
Call: FailEntry: Throw: Raise: Unwrap: RunCleanup: EndCleanup:
  // clang-format on
perform:
  CALL_OUT(perform(*ip));
}
// NOLINTEND(readability-function-cognitive-complexity, bugprone-macro-parentheses)

}  // namespace nexa::vm
