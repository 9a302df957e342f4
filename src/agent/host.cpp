#include "agent/host.h"

#include <algorithm>

#include "io/digest.h"
#include "run/sandbox/confinement.h"
#include "run/waits.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

io::Pending start_call(const run::Task& task, const HostCall& call, run::Settle settle) {
  const Host& host = task.attachments().get<Host>();
  if (!host.perform) {
    throw run::Fault{fmt::format("`{}` belongs to the program that started this run", call.name),
                     run::Fault::Kind::Refused};
  }
  return host.perform(call, std::move(settle));
}

// A function of the tool's arguments by position, where null stands for one that was left out.
Value companion(std::string_view purpose, const Tool& tool) {
  const auto ask = [purpose, name = tool.name(), names = tool.parameter_names,
                    required = member(tool.definition.parameters, "required")](
                       vm::Fiber& fiber, const std::vector<Value>& positional) {
    Value arguments = make_map();
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto is_this = [&](const Value& other) { return equal(other, names[index]); };
      if (!positional.at(index).is_null() || std::ranges::any_of(providers::items_of(required), is_this))
        arguments.own_map().set(names[index], positional[index]);
    }
    return ask_host(run::Task::of(fiber), purpose, name, std::move(arguments));
  };
  return vm::make_function(std::string{purpose}, ask);
}

void take_parameters(Tool& tool, const Value& description) {
  tool.definition.parameters = member(description, "parameters");
  tool.parameter_names.clear();
  if (const Value properties = member(tool.definition.parameters, "properties"); properties.is(Tag::Map)) {
    for (const auto& property : properties.as_map()) tool.parameter_names.emplace_back(property.key.text());
  }
}

void take_body(Tool& tool, const Value& description) {
  tool.body = [](run::Task& task, const run::ToolCall& call) {
    run::refuse_if_confined(task, "call a function of the host program");
    return ask_host(task, "tool", call.name, call.arguments);
  };
  if (tool.definition.description.empty())
    tool.definition.description = member_text(description, "description");
  tool.needs_sandbox = tool.needs_sandbox || is_true(member(description, "sandbox"));
  if (tool.needs_sandbox) {
    tool.body = nullptr;
    tool.obstacle = "it needs a sandbox, which cannot confine a function of the host program";
  }

  if (const Value approval = member(description, "approval"); is_true(approval)) {
    const bool is_only_rule = approval.is(Tag::String) && !is_true(tool.approval);
    tool.approval = is_only_rule ? companion("approval", tool) : Value{true};
  }
  const std::string_view effect = member_text(description, "effect");
  if (effect == "read") tool.recovery.effect_class = EffectClass::Read;
  if (effect == "idempotent") tool.recovery.effect_class = EffectClass::KeyedWrite;
  if (effect == "write") tool.recovery.effect_class.reset();
  if (is_true(member(description, "reconciles"))) tool.recovery.reconcile = companion("reconcile", tool);
  if (const Value seconds = member(description, "settle"); !seconds.is_null())
    tool.recovery.settle = run::to_duration(seconds, "settle");
}

// Without the messages, which the host has been shown one by one.
Value describe(std::string_view model, const providers::Request& request) {
  std::vector<Value> tools;
  if (request.tools != nullptr) {
    for (const auto& tool : request.tools->definitions) {
      tools.push_back(make_map(
          {{"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}}));
    }
  }
  const providers::OutputFormat* format = request.format;
  return make_map(
      {{"model", model},
       {"first_sent", request.first_sent},
       {"tools", make_list(std::move(tools))},
       {"must_call_tool", request.must_call_tool},
       {"format",
        format == nullptr ? Value{} : make_map({{"name", format->name}, {"schema", format->schema}})},
       {"max_tokens", request.max_tokens ? Value{*request.max_tokens} : Value{}}});
}

providers::Answer answer_of(const run::Outcome& outcome) {
  if (const auto* succeeded = std::get_if<run::Succeeded>(&outcome))
    return providers::reply_from_record(succeeded->value);
  const auto* failed = std::get_if<run::Failed>(&outcome);
  if (failed == nullptr) return providers::Failure{.message = "the request was given up", .is_passing = true};
  const Error& error = failed->error.as_error();
  return providers::Failure{
      .message = fmt::format("{}: {}", error.kind, error.message),
      .is_passing = error.matches(kinds::timeout.name) || error.matches(kinds::connection.name)};
}

}  // namespace

vm::Routine<Value> ask_host(run::Task& task, std::string_view purpose, std::string name, Value arguments) {
  const bool is_tool = purpose == "tool";
  const std::string shown = is_tool ? name : fmt::format("{}.{}", name, purpose);
  const Declaration declaration{.name = shown, .effect = is_tool ? EffectClass::Write : EffectClass::Read};
  run::Effect effect{.declaration = &declaration, .arguments = arguments};
  effect.start = [&](const run::Attempt& attempt, run::Settle settle) {
    return start_call(task, {purpose, name, arguments, attempt.key}, std::move(settle));
  };
  co_return co_await run::perform(task, std::move(effect));
}

Tool tool_of_host(const Value& description) {
  Tool tool{.definition = {.name = std::string{member_text(description, "name")}}};
  take_parameters(tool, description);
  take_body(tool, description);
  return tool;
}

void bind_to_host(run::Task& task, Tool& declared) {
  for (const Value& description : providers::items_of(task.attachments().get<Host>().tools)) {
    if (member_text(description, "name") != declared.name()) continue;
    if (!declared.body) {
      take_parameters(declared, description);
      declared.obstacle.clear();
    }
    take_body(declared, description);
  }
}

bool has_host_model(const run::Task& task) {
  return !task.attachments().get<Host>().provider.empty();
}

io::Pending ask_host_model(run::Task& task, std::string_view model, const providers::Request& request,
                           std::function<void(providers::Answer)> done) {
  return start_call(task, {"model", request.agent, describe(model, request)},
                    [done = std::move(done)](const run::Outcome& outcome) { done(answer_of(outcome)); });
}

std::string host_cache_key(run::Task& task, std::string_view model, const providers::Request& request) {
  Value settings = describe(model, request);
  settings.own_map().erase("first_sent");
  std::vector<Value> parts{task.attachments().get<Host>().provider, std::move(settings)};
  if (request.system != nullptr) parts.push_back(to_data(*request.system));
  for (const auto& message : request.messages.subspan(request.first_sent)) parts.push_back(to_data(*message));
  return io::sha256_hex(to_json(make_list(std::move(parts))));
}

}  // namespace nexa::agent
