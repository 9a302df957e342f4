#include "agent/builtin_tools.h"

#include <algorithm>
#include <array>

#include "value/json.h"
#include "vm/instance.h"

namespace nexa::agent {
namespace {

constexpr std::string_view model_call_key = "model_call";

class ModelCallMark {
 public:
  explicit ModelCallMark(run::Task& task) : task_{task} {
    task_.inherited().own_map().set(model_call_key, true);
  }
  ModelCallMark(const ModelCallMark&) = delete;
  ModelCallMark& operator=(const ModelCallMark&) = delete;
  ~ModelCallMark() { task_.inherited().own_map().erase(model_call_key); }

 private:
  run::Task& task_;
};

Value schema_of(const Parameter& parameter) {
  std::vector<Value> alternatives;
  for (const std::string_view type : parameter.types) {
    if (type != "tuple") alternatives.push_back(schema_of_type_name(type));
  }
  if (alternatives.size() == 1) return alternatives.front();
  return alternatives.empty() ? make_map() : make_map({{"anyOf", make_list(std::move(alternatives))}});
}

vm::Routine<Value> call_builtin(run::Task& task, Value function, const run::ToolCall& call) {
  std::optional<ModelCallMark> mark;
  if (!call.id.empty()) mark.emplace(task);
  co_return co_await task.fiber().call(std::move(function), {}, call.arguments);
}

}  // namespace

Tool tool_of_builtin(run::Task& task, const Declaration& declaration) {
  Tool tool{.definition = {.name = std::string{tool_name(declaration)},
                           .description = std::string{declaration.help}}};
  Value properties = make_map();
  std::vector<Value> required;
  for (const Parameter& parameter : parse_parameters(declaration.parameters)) {
    if (parameter.form == Parameter::Form::Rest || parameter.form == Parameter::Form::NamedRest) continue;
    Value schema = schema_of(parameter);
    if (!parameter.default_json.empty()) schema.own_map().set("default", parse_json(parameter.default_json));
    properties.own_map().set(parameter.name, std::move(schema));
    if (parameter.form == Parameter::Form::Required) required.emplace_back(parameter.name);
    tool.parameter_names.emplace_back(parameter.name);
  }
  tool.definition.parameters = make_map({{"type", "object"},
                                         {"properties", properties},
                                         {"required", make_list(std::move(required))},
                                         {"additionalProperties", false}});
  const Value function = task.fiber().instance().builtin_function(declaration.name);
  tool.body = [function](run::Task& caller, const run::ToolCall& call) {
    return call_builtin(caller, function, call);
  };
  return tool;
}

std::optional<Tool> builtin_tool_named(run::Task& task, std::string_view name) {
  const Declaration* declaration = find_builtin_tool(task.fiber().instance().library(), name);
  if (declaration == nullptr) return std::nullopt;
  return tool_of_builtin(task, *declaration);
}

Value schema_of_type_name(std::string_view name) {
  using Names = std::pair<std::string_view, std::string_view>;
  constexpr std::array json_names{Names{"str", "string"},   Names{"int", "integer"}, Names{"float", "number"},
                                  Names{"bool", "boolean"}, Names{"list", "array"},  Names{"dict", "object"}};
  const auto* found = std::ranges::find(json_names, name, &Names::first);
  if (found != json_names.end()) name = found->second;
  // OpenAI refuses an array without `items`.
  return name == "array" ? make_map({{"type", name}, {"items", make_map()}}) : make_map({{"type", name}});
}

}  // namespace nexa::agent
