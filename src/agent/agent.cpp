#include "agent/agent.h"

#include <algorithm>

#include "agent/properties.h"
#include "run/sandbox/confinement.h"
#include "run/waits.h"
#include "support/text.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

struct AgentCount {
  std::int64_t count = 0;
};

// A name, or a list of names that may be labelled, as in `["a", fallback: "b"]`.
void add_models(std::vector<std::string>& models, const Properties& properties, std::string_view name) {
  const Value given = properties.get(name);
  if (given.is_null()) return;
  const Value list = given.is_sequence() ? given : make_list({given});
  for (const Value& item : list.items()) {
    const Value model = item.is(Tag::Map) && item.as_map().size() == 1 ? item.as_map().begin()->value : item;
    if (!model.is(Tag::String)) properties.refuse(name, "a model's name or a list of them");
    if (!model.text().empty()) models.emplace_back(model.text());
  }
}

std::vector<std::string> read_models(const Properties& properties) {
  std::vector<std::string> models;
  add_models(models, properties, "model");
  if (models.empty()) models.emplace_back("strong");
  add_models(models, properties, "fallback");
  return models;
}

Limits read_limits(const Properties& properties) {
  Limits limits;
  if (const auto seconds = properties.number("timeout")) {
    if (*seconds == 0) properties.refuse("timeout", "more than 0 seconds");
    limits.timeout = run::to_duration(*seconds, "timeout");
  }
  limits.attempts = std::max<std::int64_t>(properties.count("retry", 0).value_or(limits.attempts), 1);
  limits.tool_calls = properties.count("max_tool_calls", 0).value_or(limits.tool_calls);
  limits.model_calls =
      properties.count("max_model_calls", 1).value_or(std::max(limits.model_calls, limits.tool_calls + 10));
  return limits;
}

OutputRule read_output(const Agent::Source& source, const Properties& properties) {
  if (const auto* protocol = handle_cast<vm::TypeHandle>(source.protocol)) {
    return protocol_output(source.name, protocol->type());
  }
  const Value shape = properties.get("output_schema");
  if (!shape.is_null()) return shaped_output(source.name, shape);
  return properties.choice("output_format", {"json", "text"}) == "json" ? json_output() : OutputRule{};
}

ToolStrategy read_tool_strategy(const Properties& properties) {
  const std::string strategy = properties.choice("tool_call_strategy", {"auto", "required", "none"});
  if (strategy == "required") return ToolStrategy::Required;
  return strategy == "none" ? ToolStrategy::None : ToolStrategy::Auto;
}

std::string read_prompt(const Properties& properties) {
  const std::string role = properties.text("role");
  const std::string prompt = properties.text("prompt");
  return role.empty() ? prompt : std::string{trim(fmt::format("Role: {}. {}", role, prompt))};
}

Definition define(const Agent::Source& source, const Properties& properties) {
  Definition definition{
      .name = source.name,
      .file = source.file,
      .role = properties.text("role"),
      .prompt = read_prompt(properties),
      .models = read_models(properties),
      .api = properties.choice("provider_api", {"chat", "responses", "anthropic"}),
      .max_tokens = properties.count("max_tokens", 1),
      .temperature = properties.number("temperature"),
      .limits = read_limits(properties),
      .max_history_turns = properties.count("max_history_turns", 1),
      .streams = properties.flag("stream"),
      .caches = properties.flag("cache"),
      .has_persistent_memory = properties.choice("memory", {"local", "shared", "persistent"}) == "persistent",
      .experience_path = properties.text("experience"),
      .context = read_context_rule(source.name, properties.get("context")),
      .output = read_output(source, properties),
      .tool_strategy = read_tool_strategy(properties),
      .precondition = source.precondition,
      .postcondition = source.postcondition};
  if (definition.context.max_history_turns)
    definition.max_history_turns = definition.context.max_history_turns;
  definition.system = system_message(definition.prompt, definition.output);
  return definition;
}

}  // namespace

providers::MessagePointer system_message(std::string_view prompt, const OutputRule& output) {
  std::string text{prompt};
  if (!text.empty() && !output.instruction.empty()) text += "\n\n";
  text += output.instruction;
  return text.empty() ? nullptr : providers::make_message(providers::Role::System, std::move(text));
}

Agent::Agent(run::Task& task, Source source)
    : source_{std::move(source)}, serial_{++task.attachments().get<AgentCount>().count} {}

Agent& Agent::of(const Value& value, std::string_view place) {
  auto* agent = handle_cast<Agent>(value);
  if (agent == nullptr) raise(kinds::type, "{} needs an agent, but got {}", place, nexa::type_name(value));
  return *agent;
}

vm::Routine<DefinitionPointer> Agent::definition(run::Task& task) {
  // Opened on every call, so that the first one numbers its effects like the rest.
  const run::Task::Level level{task};
  if (definition_) co_return definition_;
  // A definition is the same whether or not its first use is in a sandboxed tool.
  const run::Confinement outside{task, false};
  Value map = co_await task.fiber().call(source_.properties);
  for (const auto& [name, value] : source_.overrides.as_map()) map.own_map().set(name, value);
  const Properties properties{fmt::format("agent `{}`", source_.name), std::move(map)};
  Definition definition = define(source_, properties);
  definition.tools = co_await find_tools(task, source_.name, source_.uses);
  definition_ = std::make_shared<const Definition>(std::move(definition));
  co_return definition_;
}

std::optional<Value> Agent::field(std::string_view name) const {
  return name == "name" ? std::optional<Value>{source_.name} : std::nullopt;
}

}  // namespace nexa::agent
