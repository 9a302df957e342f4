#include "agent/orchestration/hooks.h"

#include <algorithm>
#include <array>

#include "agent/orchestration/builtins.h"
#include "run/scheduler.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

using run::Task;

// In the order of HookEvent.
constexpr std::array<std::string_view, 5> keywords{"before_step", "after_step", "before_tool", "after_tool",
                                                   "on_error"};

// In what a task inherits, so that it covers the tasks that a hook starts.
constexpr std::string_view inside_hook = "inside_hook";

// A copy, since a hook may register another.
std::vector<Value> functions_for(Task& task, HookEvent event, std::string_view tool) {
  std::vector<Value> functions;
  for (const Hook& hook : Flow::of(task).hooks) {
    if (hook.event == event && hook.tool == tool) functions.push_back(hook.function);
  }
  return functions;
}

vm::Routine<vm::Completion> call_hook(Task& task, Value function, std::vector<Value> arguments) {
  task.inherited().own_map().set(inside_hook, true);
  vm::Completion completion = co_await task.fiber().try_call(std::move(function), std::move(arguments));
  task.inherited().own_map().erase(inside_hook);
  co_return completion;
}

vm::Routine<Value> register_hook(vm::Fiber& fiber, vm::Arguments arguments) {
  const auto event =
      static_cast<HookEvent>(std::ranges::find(keywords, arguments[0].text()) - keywords.begin());
  const std::string_view tool = arguments[1].is_null() ? std::string_view{} : arguments[1].text();
  Flow::of(Task::of(fiber)).hooks.push_back({event, std::string{tool}, arguments[2]});
  co_return Value{};
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::hook, "event, tool, function"}, register_hook},
};

}  // namespace

bool has_hooks(Task& task) {
  const Flow* flow = Flow::find(task);
  return flow != nullptr && !flow->hooks.empty() && member(task.inherited(), inside_hook).is_null();
}

vm::Routine<> fire_hooks(Task& task, HookEvent event, std::string_view tool) {
  const std::vector<Value> no_arguments;
  for (const Value& function : functions_for(task, event, tool)) {
    const vm::Completion completion = co_await call_hook(task, function, no_arguments);
    if (completion.failed) raise(completion.value);
  }
}

vm::Routine<Value> with_error_hooks(Task& task, vm::Routine<Value> call) {
  vm::Completion called = co_await vm::capture(std::move(call));
  if (!called.failed || called.stopped() || !has_hooks(task)) co_return std::move(called).unwrap();

  const Error& error = called.value.as_error();
  const std::vector<Value> summary{fmt::format("{}: {}", error.kind, error.message)};
  for (const Value& function : functions_for(task, HookEvent::OnError, {})) {
    const vm::Completion told = co_await call_hook(task, function, summary);
    if (told.stopped()) raise(told.value);
    // The call's own error is the one that matters.
    if (told.failed) task.scheduler().warn_of("an `on_error` hook failed", told.value);
  }
  raise(called.value);
}

vm::Builtins hook_builtins() {
  return builtins;
}

}  // namespace nexa::agent
