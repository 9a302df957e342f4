#include "agent/declared_tool.h"

#include <algorithm>

#include "agent/builtin_tools.h"
#include "agent/host.h"
#include "agent/properties.h"
#include "agent/python_tool.h"
#include "agent/typed_json.h"
#include "run/sandbox/confinement.h"
#include "run/waits.h"
#include "support/text.h"
#include "value/display.h"
#include "value/operators.h"

namespace nexa::agent {

Tool tool_of_function(const Value& function) {
  Tool tool{.signature = vm::function_info(function)};
  tool.body = [function](run::Task& task, const run::ToolCall& call) {
    return task.fiber().call(function, {}, call.arguments);
  };
  std::vector<Property> properties;
  for (const auto& [name, type, has_default, literal_default] : tool.signature->parameters) {
    tool.parameter_names.push_back(name);
    properties.push_back({name, type, !has_default && !is_optional(type)});
  }
  // The program can still call a tool whose parameters no model could give.
  try {
    tool.definition.parameters = object_schema(properties);
    tool.definition.parameters.own_map().set("additionalProperties", false);
  } catch (const Raised& raised) {
    tool.obstacle = raised.error.as_error().message;
  }
  return tool;
}

namespace {

// Takes a map of type names or schemas, or one whole schema.
Value whole_schema(Value schema) {
  if (member_text(schema, "type") != "object" || !member(schema, "properties").is(Tag::Map)) {
    Value properties = make_map();
    for (const auto& [name, type] : schema.as_map()) {
      properties.own_map().set(display(name), type.is(Tag::Map) ? type : schema_of_type_name(display(type)));
    }
    schema = make_map({{"type", "object"},
                       {"properties", properties},
                       {"required", make_list(to_sequence(properties).items())}});
  }
  if (member(schema, "additionalProperties").is_null()) schema.own_map().set("additionalProperties", false);
  return schema;
}

// A skill's JSON is a schema, or holds one as the providers' own tool definitions do.
Value schema_of_skill(Value skill) {
  for (const char* wrapper : {"parameters", "input_schema", "inputSchema"}) {
    if (member(skill, wrapper).is(Tag::Map)) return member(skill, wrapper);
  }
  Map& schema = skill.own_map();
  schema.erase("description");
  if (schema.find_text("properties") != nullptr && schema.find_text("type") == nullptr)
    schema.set("type", "object");
  if (member_text(skill, "type") == "object" && schema.find_text("properties") == nullptr)
    schema.set("properties", make_map());
  return skill;
}

void take_schema(Tool& tool, Value schema) {
  const bool takes_any_name = is_true(member(tool.definition.parameters, "additionalProperties"));
  tool.definition.parameters = std::move(schema);
  const Value properties = member(tool.definition.parameters, "properties");
  for (const auto& item : properties.as_map()) {
    const std::string parameter = display(item.key);
    if (!takes_any_name && std::ranges::count(tool.parameter_names, parameter) == 0) {
      tool.obstacle = fmt::format("it lists the parameter `{}`, but its implementation takes ({})", parameter,
                                  join(tool.parameter_names, ", "));
    }
  }
}

Tool implementation_of_block(run::Task& task, const std::string& name, const Value& function,
                             const Properties& options) {
  if (!options.get("mcp").is_null())
    return {.obstacle = "it stands for an MCP server, whose tools only an agent can use"};
  if (!function.is_null()) return tool_of_function(function);
  if (std::optional<Tool> builtin = builtin_tool_named(task, name)) return std::move(*builtin);
  return {.obstacle = fmt::format("it has no implementation; write `fn {}`", name)};
}

vm::Routine<Tool> tool_of_block(run::Task& task, const std::string& name, const Value& function,
                                const Properties& options) {
  Tool tool;
  if (options.get("python").is_null()) {
    tool = implementation_of_block(task, name, function, options);
  } else {
    vm::Routine<Tool> reading = tool_of_python(task, name, options.get("python"));
    tool = co_await reading;
  }
  if (const Value parameters = options.get("parameters"); tool.body && !parameters.is_null()) {
    if (!parameters.is(Tag::Map)) options.refuse("parameters", R"(a map such as {"city": "string"})");
    take_schema(tool, whole_schema(parameters));
  }
  co_return tool;
}

Value read_approval(const Properties& options) {
  const std::string risk = options.choice("risk_level", {"low", "medium", "high", "critical"});
  if (risk == "high" || risk == "critical") return true;
  const Value approval = options.get("requires_approval");
  return vm::is_callable(approval) ? approval : Value{options.flag("requires_approval")};
}

run::ToolRecovery read_recovery(const Properties& options) {
  run::ToolRecovery recovery{.reconcile = options.get("reconcile")};
  if (!recovery.reconcile.is_null() && !vm::is_callable(recovery.reconcile)) {
    options.refuse("reconcile", "a function");
  }
  const std::string effect = options.choice("effect", {"read", "idempotent", "write"});
  if (effect == "read") recovery.effect_class = EffectClass::Read;
  if (effect == "idempotent") recovery.effect_class = EffectClass::KeyedWrite;
  if (const auto seconds = options.number("settle")) recovery.settle = run::to_duration(*seconds, "settle");
  return recovery;
}

}  // namespace

vm::Routine<ToolPointer> DeclaredTool::tool(run::Task& task) {
  // Opened on every use, so that the first one numbers its effects like the rest.
  const run::Task::Level level{task};
  if (tool_) co_return tool_;
  // Its options are the same whether or not its first use is in a sandboxed tool.
  const run::Confinement outside{task, false};
  Value map = co_await task.fiber().call(options_);
  const Properties options{fmt::format("tool `{}`", name_), std::move(map)};
  if (!options.get("mcp").is_null()) server_ = read_mcp_source(options, file_);
  Tool tool;
  if (form_ == Form::Block) {
    tool = co_await tool_of_block(task, name_, function_, options);
  } else {
    tool = tool_of_function(function_);
  }
  tool.definition.name = name_;
  if (std::string text = options.text("description"); !text.empty())
    tool.definition.description = std::move(text);
  tool.approval = read_approval(options);
  tool.needs_sandbox = options.flag("sandbox");
  tool.recovery = read_recovery(options);
  bind_to_host(task, tool);
  // Another task may have been quicker, and be using its own.
  if (!tool_) tool_ = std::make_shared<const Tool>(std::move(tool));
  co_return tool_;
}

ToolPointer describe_as_skill(Tool tool, const Value& skill) {
  if (const std::string_view text = member_text(skill, "description"); !text.empty())
    tool.definition.description = text;
  if (tool.body) take_schema(tool, whole_schema(schema_of_skill(skill)));
  return std::make_shared<const Tool>(std::move(tool));
}

}  // namespace nexa::agent
