#include "agent/orchestration/flow.h"

#include <array>

#include "agent/orchestration/actor.h"
#include "agent/orchestration/builtins.h"
#include "agent/orchestration/window.h"
#include "run/flow_state.h"
#include "value/display.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

using run::Task;

vm::Routine<Value> reflect(vm::Fiber& fiber, vm::Arguments arguments) {
  std::string& reflections = Flow::of(Task::of(fiber)).reflections;
  reflections.append(reflections.empty() ? "\n[Reflection]: " : "\n").append(display(arguments[0]));
  co_return Value{};
}

vm::Routine<Value> wait_for_background(Task& task, Flow& flow) {
  while (!flow.background.empty()) {
    const std::shared_ptr<Task> oldest = flow.background.front();
    co_await task.wait_for(*oldest);
    while (!flow.background.empty() && flow.background.front()->is_finished()) flow.background.pop_front();
  }
  co_return Value{};
}

vm::Routine<Value> settle(Task& task, Flow& flow, bool has_failed) {
  const Value forgotten = co_await dismiss_actors(task, flow);
  // After an error, what the flow has sent still goes out. After a stop it does not.
  if (has_failed && task.interruption_count() > 0) {
    for (const std::shared_ptr<Task>& sending : flow.background) sending->cancel();
  }
  co_await wait_for_background(task, flow);
  if (!has_failed && !forgotten.is_null()) raise(forgotten);
  co_return Value{};
}

vm::Routine<Value> leave_flow(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  Flow& flow = Flow::of(task);
  vm::Completion settled = co_await vm::capture(settle(task, flow, arguments[0].as_bool()));
  // Some are left only if a stop cut the wait short.
  for (const std::shared_ptr<Task>& sending : flow.background) sending->cancel();
  if (!flow.policy.is_null()) lift_limit(task, flow.policy);
  // A task of the flow may outlive it.
  flow = Flow{};
  co_return std::move(settled).unwrap();
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::reflect, "text"}, reflect},
    vm::Builtin{{vm::intrinsics::leave_flow, "failed"}, leave_flow},
};

}  // namespace

Flow& Flow::of(run::Task& task) {
  return static_cast<run::FlowState&>(run::FlowState::of(task.fiber()).as_handle()).attachments.get<Flow>();
}

Flow* Flow::find(run::Task& task) {
  return task.fiber().flow_state().is_null() ? nullptr : &of(task);
}

vm::Builtins flow_builtins() {
  return builtins;
}

}  // namespace nexa::agent
