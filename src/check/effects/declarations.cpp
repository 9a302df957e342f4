#include <algorithm>
#include <array>

#include "check/context.h"
#include "check/effects/builder.h"
#include "support/text.h"

namespace nexa::check::effects {
namespace {

Approval approval_of(const CheckedProgram& program, ast::Arguments options) {
  const auto risk = setting_text(program, ast::find_argument(options, "risk_level"));
  if (risk == "high" || risk == "critical") return Approval::Always;
  if (ast::find_argument(options, "mcp") != nullptr)
    return ast::find_argument(options, "trusted") == nullptr ? Approval::Always : Approval::Conditional;
  const ast::Expr* required = ast::find_argument(options, "requires_approval");
  if (required == nullptr) return Approval::None;
  const std::optional<bool> flag = setting_flag(required);
  if (!flag) return Approval::Conditional;
  return *flag ? Approval::Always : Approval::None;
}

bool may_call_tools(const CheckedProgram& program, const ast::Agent& agent) {
  return setting_integer(ast::find_argument(agent.properties, "max_tool_calls")) != 0 &&
         setting_text(program, ast::find_argument(agent.properties, "tool_call_strategy")) != "none";
}

// As in `query_one(shop, "INSERT ... RETURNING id")`. Only SQL that is written in place can be seen.
bool is_changing_query(const Declaration& builtin, ast::Arguments arguments) {
  if (!builtin.parameters.starts_with("db, sql") || builtin.effect != EffectClass::Read) return false;
  const ast::Expr* sql = ast::find_argument(arguments, "sql");
  if (sql == nullptr && arguments.size() > 1) sql = arguments[1].value;
  const auto* text = sql == nullptr ? nullptr : sql->as<ast::String>();
  if (text == nullptr) return false;
  const std::string statement = to_lower(trim(text->value));
  return std::ranges::any_of(
      std::array{"insert", "update", "delete", "replace", "merge", "create", "alter", "drop"},
      [&](const char* verb) { return statement.starts_with(verb); });
}

}  // namespace

Graph build_graph(const CheckedProgram& program, const Catalog& catalog) {
  return Builder(program, catalog).run();
}

Graph Builder::run() && {
  declare();
  for (NodeId index = 0; index < program_.functions.size(); ++index)
    fill_function(index, *program_.functions[index].syntax);
  for (NodeId index = 0; index < program_.agents.size(); ++index)
    within(first_agent_ + index, [&] { fill_agent(current_, program_.agents[index]); });
  for (NodeId index = 0; index < program_.tools.size(); ++index)
    within(first_tool_block_ + index, [&] { fill_tool_block(current_, program_.tools[index]); });
  for (const ast::Function* method : methods_) fill_function(code_.at(method->scope), *method);
  add_entries();
  return std::move(graph_);
}

NodeId Builder::make(Node node) {
  graph_.nodes.push_back(std::move(node));
  return static_cast<NodeId>(graph_.nodes.size() - 1);
}

NodeId Builder::add(Node node) {
  const NodeId id = make(std::move(node));
  link(current_, id);
  return id;
}

void Builder::add_write(std::string_view name, Span span, const Write& write) {
  add({.kind = Kind::Write, .span = span, .name = name, .detail = graph_.writes.size()});
  graph_.writes.push_back(write);
}

void Builder::add_builtin(const Declaration& builtin, Span span, ast::Arguments arguments) {
  if (is_changing_query(builtin, arguments)) {
    add_write(builtin.name, span,
              {.builtin = catalog_.find("execute"),
               .target = program_.sources.text(arguments.front().value->span)});
  } else if (builtin.effect >= EffectClass::KeyedWrite) {
    add_write(builtin.name.starts_with('$') ? tool_name(builtin) : builtin.name, span,
              {.builtin = &builtin,
               .target = arguments.empty() ? "" : program_.sources.text(arguments.front().value->span),
               .is_keyed = builtin.effect == EffectClass::KeyedWrite ||
                           setting_flag(ast::find_argument(arguments, "idempotent")) == true});
  } else if (builtin.name != "print") {
    add({.kind = builtin.effect == EffectClass::Read ? Kind::Read : Kind::Hazard, .span = span});
  }
}

void Builder::declare() {
  const auto make_code = [&](const ast::Name& name) {
    const NodeId node = make({.kind = Kind::Code, .span = name.span, .name = name.text});
    declared_.emplace(name.text, node);
    return node;
  };
  for (const FunctionInfo& function : program_.functions) {
    const NodeId node = make_code(function.syntax->name);
    if (function.tool != nullptr) {
      declare_tool(node, function.tool->arguments, function.syntax);
    } else if (function.syntax->kind == ast::FunctionKind::Flow) {
      graph_.roots.push_back({"flow", node});
    }
  }
  first_agent_ = static_cast<NodeId>(graph_.nodes.size());
  for (const AgentInfo& agent : program_.agents) make_code(agent.syntax->name);
  first_tool_block_ = static_cast<NodeId>(graph_.nodes.size());
  for (const ToolInfo& tool : program_.tools) {
    declare_tool(make_code(tool.syntax->name), tool.syntax->properties,
                 tool.function ? program_.functions[*tool.function].syntax : nullptr);
  }
  for (const StructInfo& type : program_.structs) declare_methods(type.methods);
  for (const EnumInfo& type : program_.enums) declare_methods(type.methods);
}

void Builder::declare_methods(const std::vector<const ast::Function*>& methods) {
  for (const ast::Function* method : methods) {
    if (code_.contains(method->scope)) continue;
    const NodeId node = make({.kind = Kind::Code, .span = method->name.span, .name = method->name.text});
    code_.emplace(method->scope, node);
    methods_.push_back(method);
    const auto [entry, is_new] = methods_by_name_.try_emplace(method->name.text);
    if (is_new) entry->second = make({.kind = Kind::Choice});
    link(entry->second, node);
  }
}

void Builder::declare_tool(NodeId node, ast::Arguments options, const ast::Function* function) {
  Tool tool{.node = node, .options = options, .function = function};
  const auto effect = setting_text(program_, ast::find_argument(options, "effect"));
  if (effect == "read") tool.effect = EffectClass::Read;
  if (effect == "idempotent") tool.effect = EffectClass::KeyedWrite;
  if (const ast::Expr* reconciler = ast::find_argument(options, "reconcile"))
    tool.reconciler = declared_index(program_.binding_of(*reconciler), DeclaredKind::Function);

  graph_.nodes[node].approval = approval_of(program_, options);
  graph_.nodes[node].detail = graph_.tools.size();
  graph_.tools.push_back(tool);
  graph_.roots.push_back({"tool", node});
}

void Builder::fill_function(NodeId node, const ast::Function& function) {
  code_.emplace(function.scope, node);
  const ast::ScopeId outer = std::exchange(scope_, function.scope);
  const auto add_clauses = [&](bool is_exit) {
    for (const ast::Clause& clause : function.clauses) {
      if (is_exit == (clause.kind == ast::ClauseKind::Requires)) continue;
      visit(*clause.condition);
      add({.kind = Kind::Hazard, .span = clause.condition->span});
    }
  };
  within(node, [&] {
    for (const ast::Parameter& parameter : function.parameters) {
      if (parameter.default_value == nullptr) continue;
      const NodeId held = make({.kind = Kind::Choice});
      hold(held, *parameter.default_value);
      assign(parameter.name, held);
    }
    add_clauses(false);
    add_visited(function.body, {.kind = Kind::Code});
    add_clauses(true);
  });
  scope_ = outer;
}

void Builder::fill_tool_block(NodeId node, const ToolInfo& tool) {
  const ast::Arguments properties = tool.syntax->properties;
  if (const ast::Expr* code = ast::find_argument(properties, "python")) {
    add_write("python", code->span);
    add({.kind = Kind::Hazard, .span = code->span});
  } else if (const ast::Expr* server = ast::find_argument(properties, "mcp")) {
    add_write("mcp", server->span, {.target = setting_text(program_, server).value_or("")});
  } else if (tool.function) {
    link(node, *tool.function);
  } else if (const Declaration* builtin = find_builtin_tool(catalog_, tool.syntax->name.text)) {
    add_builtin(*builtin, tool.syntax->name.span);
  }
}

void Builder::fill_agent(NodeId node, const AgentInfo& agent) {
  // The model is asked again after each tool, and that request may fail.
  const NodeId request = add({.kind = Kind::Read, .span = agent.syntax->name.span});
  if (!may_call_tools(program_, *agent.syntax)) return;
  const NodeId tools = make({.kind = Kind::Choice});
  add({.kind = Kind::Loop, .children = {tools}});
  within(tools, [&] {
    for (const ToolSource& source : agent.tools) add_tools(source);
  });
  link(node, request);
}

void Builder::add_tools(const ToolSource& source) {
  switch (source.kind) {
    case ToolSource::Kind::Function: return link(current_, source.index);
    case ToolSource::Kind::Tool: return link(current_, first_tool_block_ + source.index);
    case ToolSource::Kind::Standard:
      for (const Declaration* builtin : declarations_under(catalog_, source.name))
        add_builtin(*builtin, source.span);
      return;
    case ToolSource::Kind::Mcp:
      within(add({.approval = Approval::Always}),
             [&] { add_write("mcp", source.span, {.target = source.name}); });
      return;
    case ToolSource::Kind::SkillFile:
      if (const Declaration* builtin = find_builtin_tool(catalog_, source.name))
        add_builtin(*builtin, source.span);
      return;
  }
}

void Builder::add_entries() {
  const NodeId top_level = within(make({.kind = Kind::Code}), [&] { visit(program_.top_level); });
  graph_.roots.push_back({"top level", top_level});
  for (const ast::Test* test : program_.tests) {
    scope_ = test->scope;
    within(make({.kind = Kind::Code}), [&] { visit(test->body); });
  }
  for (const ast::Job* job : program_.jobs) {
    const NodeId node = make({.kind = Kind::Choice, .span = job->name.span, .name = job->name.text});
    for (const ast::Function* function : {job->perform, job->on_failure}) {
      if (function != nullptr) link(node, closure(*function));
    }
    graph_.roots.push_back({"job", node});
  }
  for (const ast::Server* server : program_.servers) {
    scope_ = server->scope;
    const NodeId node = make({.kind = Kind::Choice, .span = server->name.span, .name = server->name.text});
    graph_.roots.push_back({"server", within(node, [&] { add_routes(server->routes); })});
  }
}

void Builder::add_routes(ast::List<ast::Route> routes) {
  for (const ast::Route& route : routes) {
    if (route.value != nullptr) add_visited(*route.value);
    add_routes(route.children());
  }
}

}  // namespace nexa::check::effects
