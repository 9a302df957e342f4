#include "vm/machine/machine.h"

#include <algorithm>
#include <limits>

#include "value/meter.h"
#include "value/operators.h"
#include "vm/instance.h"

namespace nexa::vm {
namespace {

constexpr std::size_t first_frames = 8;
constexpr std::size_t first_segment_values = 48;
// Segments double up to this size.
constexpr std::size_t large_segment_values = 16'384;

const Chunk& root_chunk() {
  static const Chunk chunk{.has_flow_state = true};
  return chunk;
}

Segment& segment_after(Segment& full, const Chunk& chunk) {
  if (full.next == nullptr || !full.next->has_room(full.next->values.data(), chunk)) {
    const std::size_t doubled = std::min(2 * full.values.size(), large_segment_values);
    full.next = std::make_unique<Segment>(std::max(doubled, 2 * std::size_t{chunk.register_count}));
  }
  return *full.next;
}

}  // namespace

Machine::Machine(Fiber& fiber, Instance& instance)
    : fiber_{fiber},
      program_{instance.program()},
      globals_{instance.globals()},
      frames_(first_frames),
      frame_{frames_.data()},
      stack_{first_segment_values} {
  *frame_ = {.chunk = &root_chunk(), .registers = stack_.values.data(), .segment = &stack_};
}

// Some of the registers lie with the globals, which outlive the fiber.
Machine::~Machine() {
  for (; !routines_.empty(); routines_.pop_back()) {
    const RunningRoutine running = std::move(routines_.back());
    std::ranges::fill(running.arguments, Value{});
  }
  while (depth() > 0) pop_frame(frame_->chunk->register_count);
}

void Machine::start(Routine<Value> root) {
  await(std::move(root));
}

Pause Machine::run(std::int64_t& turns) {
  turns_ = &turns;
  while (true) {
    try {
      switch (state_) {
        case State::Running: execute(); break;
        case State::Resuming: resume_routine(); break;
        case State::OwingTurn:
          if (turns <= 0) return Pause::OutOfTurns;
          take_turn();
          break;
        case State::Parked: state_ = State::Resuming; return Pause::Parked;
        case State::Finished: return Pause::Finished;
      }
    } catch (Raised& raised) {
      unwind(std::move(raised.error));
    } catch (Stopping& stopping) {
      unwind(std::move(stopping.stop));
    }
  }
}

void Machine::take_turn() {
  // Without an interruption, the loop takes the turn itself.
  if (!interruption_) return execute();
  --*turns_;
  unwind(take_interruption().value());
}

void Machine::interrupt(Value stop) {
  interruption_ = std::move(stop);
  turns_floor_ = std::numeric_limits<std::int64_t>::max();
}

std::optional<Value> Machine::take_interruption() {
  turns_floor_ = 0;
  return std::exchange(interruption_, std::nullopt);
}

void Machine::await(Routine<Value> routine, Use use, std::span<Value> arguments) {
  routines_.push_back({.routine = std::move(routine), .use = use, .arguments = arguments});
  state_ = State::Resuming;
}

void Machine::resume_routine() {
  RunningRoutine& innermost = routines_.back();
  if (innermost.waiting) {
    innermost.waiting.resume();
  } else {
    innermost.routine.start();
  }
  if (!innermost.routine.is_done()) return;

  const RunningRoutine finished = std::move(innermost);
  routines_.pop_back();
  release(finished.arguments.data(), finished.arguments.data() + finished.arguments.size());
  Value result = finished.routine.take();
  if (routines_.empty()) {
    completion_ = {.value = std::move(result)};
    state_ = State::Finished;
    return;
  }
  state_ = State::Running;
  use_result(std::move(result), finished.use);
}

void Machine::use_result(Value result, Use use) {
  const Instruction& instruction = frame_->next[-1];
  if (use == Use::Store)
    at(instruction.a) = std::move(result);
  else if (use == Use::Branch)
    branch(instruction, is_true(result));
}

Machine::Suspension Machine::park() {
  state_ = State::Parked;
  return Suspension{*this};
}

Machine::Suspension Machine::call_closure(const Value& closure, std::vector<Value> arguments,
                                          const Value& named) {
  bind_arguments(chunk_of(closure)->info, arguments, named);
  return call_closure(closure, arguments);
}

Machine::Suspension Machine::call_closure(const Value& closure, std::span<Value> arguments) {
  push_closure(closure, free_registers(), arguments);
  frame_->from_routine = true;
  return Suspension{*this};
}

Machine::Suspension Machine::call_top_level() {
  if (frame_ == &frames_.back()) grow_frames();
  const Chunk& chunk = *program_.top_level;
  *++frame_ = {.chunk = &chunk,
               .next = chunk.code.data(),
               .registers = globals_.values.data(),
               .segment = &globals_,
               .from_routine = true};
  state_ = State::Running;
  return Suspension{*this};
}

void Machine::push_frame(const Chunk& chunk, Value* window, std::span<Value> arguments) {
  if (frame_ == &frames_.back()) grow_frames();
  Segment* segment = frame_->segment;
  if (!segment->has_room(window, chunk)) {
    segment = &segment_after(*segment, chunk);
    window = segment->values.data();
  }
  if (window != arguments.data()) std::ranges::move(arguments, window);
  for (std::size_t index = arguments.size(); index < chunk.variable_count; ++index)
    window[index] = Value::unset();
  *++frame_ = {.chunk = &chunk, .next = chunk.code.data(), .registers = window, .segment = segment};
  state_ = State::OwingTurn;
}

void Machine::grow_frames() {
  // Neither the root nor the top level is a call.
  const bool has_top_level = frames_[1].chunk == program_.top_level;
  const std::size_t most = max_call_depth + (has_top_level ? 2 : 1);
  const std::size_t size = frames_.size();
  if (size >= most) {
    meter::exhaust(meter::Resource::Memory);
    raise(kinds::recursion, "calls are nested more than {} deep", max_call_depth);
  }
  frames_.resize(std::min(2 * size, most));
  frame_ = &frames_[size - 1];
}

void Machine::pop_frame(std::size_t registers_in_use) {
  if (frame_->receiver != nullptr) *frame_->receiver = std::move(at(0));
  if (frame_->has_flow_state) flow_states_.pop_front();
  release(frame_->registers + frame_->chunk->kept_count, frame_->registers + registers_in_use);
  --frame_;
}

void Machine::return_from_frame(const Instruction& instruction) {
  // The first register may have to go back to the receiver, and the top level keeps its own.
  const bool is_kept = instruction.a == 0 || instruction.a < frame_->chunk->kept_count;
  Value result = take(instruction.a, !is_kept);
  const bool to_routine = frame_->from_routine;
  pop_frame(instruction.c);
  if (to_routine) {
    completion_ = {.value = std::move(result)};
    state_ = State::Resuming;
  } else {
    at(frame_->next[-1].a) = std::move(result);
  }
}

Value& Machine::flow_state() {
  Frame* owner = frame_;
  while (!owner->chunk->has_flow_state) --owner;
  if (!owner->has_flow_state) {
    owner->has_flow_state = true;
    flow_states_.emplace_front();
  }
  return flow_states_.front();
}

Location Machine::location() const {
  std::vector<TraceFrame> innermost = trace(1);
  return innermost.empty() ? Location{} : std::move(innermost.front().location);
}

}  // namespace nexa::vm
