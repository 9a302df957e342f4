#include "agent/tool.h"

#include <algorithm>

#include "agent/typed_json.h"
#include "run/sandbox/confinement.h"
#include "run/waits.h"
#include "value/display.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

// What the body sees for that parameter. Nothing if the tool does not say.
std::optional<Value> argument_for(const Tool& tool, std::size_t index, const Value& arguments) {
  if (const Value* given = arguments.as_map().find_text(tool.parameter_names[index])) return *given;
  if (tool.signature == nullptr) return std::nullopt;
  const vm::FunctionInfo::Parameter& parameter = tool.signature->parameters[index];
  if (!parameter.has_default) return Value{};
  // A guess could waive an approval, or make a write look as if it never happened.
  if (!parameter.literal_default)
    raise(kinds::value, "the call left `{}` to a computed default", parameter.name);
  return parameter.literal_default;
}

// Calls an approval or reconcile function, whose parameters stand for the tool's by position.
vm::Routine<Value> call_companion(vm::Fiber& fiber, const Value& function, const Tool& tool,
                                  const Value& arguments) {
  const vm::FunctionInfo* info = vm::function_info(function);
  std::vector<Value> positional;
  Value named = make_map();
  for (std::size_t index = 0; index < tool.parameter_names.size(); ++index) {
    if (info != nullptr && index == info->parameters.size()) break;
    const std::optional<Value> argument = argument_for(tool, index, arguments);
    if (info == nullptr) {
      positional.push_back(argument.value_or(Value{}));
    } else if (argument || !info->parameters[index].has_default) {
      named.own_map().set(info->parameters[index].name, argument.value_or(Value{}));
    }
  }
  if (info == nullptr) named = Value{};
  co_return co_await fiber.call(function, std::move(positional), std::move(named));
}

// Only a clear no waives an approval.
vm::Routine<bool> needs_approval(run::Task& task, const Tool& tool, const Value& arguments) {
  if (tool.approval.is(Tag::Bool)) co_return tool.approval.as_bool();
  const vm::Completion answer =
      co_await vm::capture(call_companion(task.fiber(), tool.approval, tool, arguments));
  if (answer.stopped()) raise(answer.value);
  co_return answer.failed || answer.value.is_null() || answer.value.is(Tag::Err) || is_true(answer.value);
}

void check_against_signature(const Tool& tool, const Value& arguments) {
  for (const auto& item : arguments.as_map()) {
    if (std::ranges::count(tool.parameter_names, item.key.text()) == 0) {
      raise(kinds::type, "`{}` has no parameter `{}`", tool.name(), item.key.text());
    }
  }
  for (const auto& parameter : tool.signature->parameters) {
    if (!parameter.has_default && arguments.as_map().find_text(parameter.name) == nullptr) {
      raise(kinds::type, "`{}` is missing the argument `{}`", tool.name(), parameter.name);
    }
  }
}

Value name_arguments(const Tool& tool, const Value& positional, const Value& named) {
  const std::vector<Value>& items = positional.items();
  if (items.size() > tool.parameter_names.size()) {
    raise(kinds::type, "`{}` takes at most {} argument(s), but got {}", tool.name(),
          tool.parameter_names.size(), items.size());
  }
  Value arguments = make_map();
  Map& map = arguments.own_map();
  for (std::size_t index = 0; index < items.size(); ++index)
    map.set(tool.parameter_names[index], items[index]);
  if (named.is_null()) return arguments;
  for (const auto& [name, value] : named.as_map()) {
    if (map.find(name) != nullptr) raise(kinds::type, "`{}` got `{}` twice", tool.name(), name.text());
    map.set(name, value);
  }
  return arguments;
}

}  // namespace

Value adapt_arguments(const Tool& tool, const Value& arguments) {
  if (tool.signature == nullptr) return arguments;
  Value adapted = make_map();
  for (const auto& [name, type, has_default, literal_default] : tool.signature->parameters) {
    const Value* given = arguments.as_map().find_text(name);
    if (given == nullptr && has_default) continue;
    const Value value = given == nullptr ? Value{} : *given;
    adapted.own_map().set(name, type == nullptr || vm::fits(value, *type) ? value : conform(value, *type));
  }
  return adapted;
}

vm::Routine<Permission> seek_permission(run::Task& task, const Tool& tool, run::ToolCall& call) {
  if (tool.needs_sandbox) co_await run::require_sandbox(task, tool.name());
  Permission permission;
  permission.was_asked = co_await needs_approval(task, tool, call.arguments);
  if (!permission.was_asked) co_return permission;
  run::Approval approval{.name = tool.name(),
                         .arguments = call.arguments,
                         .tool_call = call,
                         .arguments_schema = tool.definition.parameters};
  const run::Decision decision = co_await run::ask_approval(task, std::move(approval));
  if (!decision.approved) {
    permission.denial = fmt::format("the call of `{}` was denied{}{}", tool.name(),
                                    decision.reason.empty() ? "" : ": ", decision.reason);
  } else if (!decision.arguments.is_null()) {
    call.arguments = adapt_arguments(tool, decision.arguments);
  }
  co_return permission;
}

vm::Routine<ToolOutcome> run_tool(run::Task& task, const Tool& tool, const run::ToolCall& call) {
  run::ToolRecovery recovery = tool.recovery;
  if (!recovery.reconcile.is_null()) {
    // Positions alone cannot say which arguments were left out.
    recovery.reconcile = vm::make_function(
        "reconcile", [&tool, arguments = call.arguments](vm::Fiber& fiber, const std::vector<Value>&) {
          return call_companion(fiber, tool.recovery.reconcile, tool, arguments);
        });
  }
  const run::Confinement confinement{task, tool.needs_sandbox || run::is_confined(task)};
  std::shared_ptr<const run::ToolFrame> frame;
  vm::Routine<Value> running = run::call_tool(task, call, std::move(recovery), [&] {
    frame = task.tool;
    return tool.body(task, call);
  });
  ToolOutcome outcome;
  outcome.completion = co_await vm::capture(std::move(running));
  outcome.has_written = frame && frame->has_written;
  co_return outcome;
}

vm::Routine<Value> call_from_program(run::Task& task, const Tool& tool, const Value& positional,
                                     const Value& named) {
  if (!tool.body) raise(kinds::tool, "tool `{}` cannot be run: {}", tool.name(), tool.obstacle);
  run::ToolCall call{.name = tool.name(), .arguments = name_arguments(tool, positional, named)};
  // Nobody should be asked to approve a call that cannot be made.
  if (tool.signature != nullptr) check_against_signature(tool, call.arguments);
  const Permission permission = co_await seek_permission(task, tool, call);
  if (!permission.denial.empty()) raise(kinds::permission, "{}", permission.denial);
  ToolOutcome outcome = co_await run_tool(task, tool, call);
  co_return std::move(outcome.completion).unwrap();
}

}  // namespace nexa::agent
