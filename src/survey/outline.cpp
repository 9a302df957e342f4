#include "survey/outline.h"

#include <array>
#include <map>
#include <utility>

#include "check/context.h"
#include "support/text.h"
#include "support/unicode.h"
#include "survey/layout.h"
#include "survey/parts.h"
#include "syntax/walk.h"
#include "value/display.h"

namespace nexa::survey {
namespace {

constexpr auto counted_lists =
    std::to_array<std::string_view>({"agents", "tools", "protocols", "flows", "tests", "types", "imports"});

bool is_topology(const ast::Expr& expr) {
  const auto* binary = expr.as<ast::Binary>();
  return (binary != nullptr && is_pipeline(binary->op)) || expr.as<ast::Fork>() != nullptr ||
         expr.as<ast::RouteByLabel>() != nullptr || expr.as<ast::RouteToAgent>() != nullptr;
}

// What the statements of a block hold, at any depth.
class Census : public ast::Walker {
 public:
  explicit Census(const ast::Block& block) { visit_children(block); }

  using Walker::visit;

  void visit(const ast::Stmt& stmt) override {
    const ast::Stmt* outer = std::exchange(statement_, &stmt);
    if (stmt.as<ast::Assert>() != nullptr) ++assertions;
    visit_children(stmt);
    statement_ = outer;
  }

  void visit(const ast::Expr& expr) override {
    if (!is_topology(expr)) return visit_children(expr);
    if (topology.empty() || topology.back() != statement_->span) topology.push_back(statement_->span);
  }

  std::size_t assertions = 0;
  std::vector<Span> topology;

 private:
  const ast::Stmt* statement_ = nullptr;
};

void set_unless_empty(Value& entry, std::string_view key, const Value& value) {
  const bool is_empty = value.is_null() || (value.is(Tag::List) && value.items().empty()) ||
                        (value.is(Tag::Map) && value.as_map().size() == 0);
  if (!is_empty) entry.own_map().set(key, value);
}

class Outliner {
 public:
  explicit Outliner(const CheckedProgram& program) : program_{program}, layout_{program} {}

  void fill(Value& outline) {
    const auto add = [&](std::string_view list, Value entry) { lists_[list].push_back(std::move(entry)); };
    for (const AgentInfo& agent : program_.agents) add("agents", describe(agent));
    std::vector<bool> has_block(program_.functions.size());
    for (const ToolInfo& tool : program_.tools) {
      add("tools", describe(tool));
      if (tool.function) has_block[*tool.function] = true;
    }
    for (std::size_t index = 0; index < program_.functions.size(); ++index) {
      const FunctionInfo& function = program_.functions[index];
      if (function.tool != nullptr && !has_block[index]) add("tools", describe_tool(function));
      if (function.syntax->kind == ast::FunctionKind::Flow) add("flows", describe_flow(*function.syntax));
    }
    for (const ast::Protocol* protocol : program_.protocols) {
      add("protocols", placed(protocol->name.span, make_map({{"name", protocol->name.text},
                                                             {"fields", types_of(protocol->fields)}})));
    }
    for (const ast::Test* test : program_.tests) {
      add("tests", placed(test->name.span, make_map({{"name", test->name.value},
                                                     {"assertions_count", Census{test->body}.assertions}})));
    }
    for (const ast::Alias* alias : program_.aliases) {
      const Value constraint = alias->constraint == nullptr ? Value{} : Value{alias->constraint->value};
      add("types", placed(alias->name.span, make_map({{"name", alias->name.text},
                                                      {"base_type", type_text(alias->type)},
                                                      {"constraint", constraint}})));
    }
    for (const std::string& path : layout_.includes()) add("imports", path);
    for (auto& [name, entries] : lists_) outline.own_map().set(name, make_list(std::move(entries)));
  }

 private:
  Value describe(const AgentInfo& info) {
    const ast::Agent& agent = *info.syntax;
    Value properties = settings(agent.properties);
    Value entry = make_map({{"name", agent.name.text}, {"role", ""}});
    for (const std::string_view key : {"role", "model", "prompt"}) {
      set_unless_empty(entry, key, member(properties, key));
      properties.own_map().erase(key);
    }
    if (!agent.implements.empty()) entry.own_map().set("protocol", agent.implements.text);

    std::vector<Value> tools;
    for (const ast::Use& use : agent.uses) tools.emplace_back(use.target.value);
    if (!agent.has_uses) {
      for (const ToolSource& source : info.tools) tools.emplace_back(source.name);
    }
    std::vector<Value> decorators;
    for (const ast::Decorator& decorator : agent.decorators)
      decorators.push_back(
          make_map({{"name", decorator.name.text}, {"params", settings(decorator.arguments)}}));
    std::vector<Value> annotations;
    for (const Annotation& annotation : layout_.annotations_of(agent)) {
      annotations.push_back(make_map({{"feature_id", annotation.feature},
                                      {"annotation_type", annotation.kind},
                                      {"agent_name", agent.name.text},
                                      {"line", annotation.line}}));
      lists_["implements_annotations"].push_back(annotations.back());
    }
    set_unless_empty(entry, "tools", make_list(std::move(tools)));
    set_unless_empty(entry, "decorators", make_list(std::move(decorators)));
    set_unless_empty(entry, "contracts", contracts(agent.clauses));
    set_unless_empty(entry, "implements_annotations", make_list(std::move(annotations)));
    set_unless_empty(entry, "properties", properties);
    return placed(agent.name.span, std::move(entry));
  }

  Value describe(const ToolInfo& tool) const {
    Value entry = tool.function ? describe_tool(program_.functions[*tool.function])
                                : make_map({{"name", tool.syntax->name.text}, {"type", "local"}});
    const Value properties = settings(tool.syntax->properties);
    for (const std::string_view key : {"description", "parameters", "mcp", "python"})
      set_unless_empty(entry, key, member(properties, key));
    for (const std::string_view type : {"mcp", "python"}) {
      if (!member(properties, type).is_null()) entry.own_map().set("type", type);
    }
    add_guards(entry, tool.syntax->properties);
    return placed(tool.syntax->name.span, std::move(entry));
  }

  Value describe_tool(const FunctionInfo& function) const {
    Value entry = make_map({{"name", function.syntax->name.text}, {"type", "local"}});
    const ast::Arguments options = function.tool == nullptr ? ast::Arguments{} : function.tool->arguments;
    const bool is_positional = !options.empty() && options.front().name.empty();
    set_unless_empty(
        entry, "description",
        value_of(is_positional ? options.front().value : ast::find_argument(options, "description")));
    set_unless_empty(entry, "parameters", types_of(function.syntax->parameters));
    entry.own_map().set("requires_approval", false);
    entry.own_map().set("risk_level", "low");
    add_guards(entry, options);
    return placed(function.syntax->name.span, std::move(entry));
  }

  // An approval that depends on the call counts, and so does one that the risk brings with it.
  void add_guards(Value& entry, ast::Arguments options) const {
    if (const ast::Expr* approval = ast::find_argument(options, "requires_approval"))
      entry.own_map().set("requires_approval", check::setting_flag(approval).value_or(true));
    set_unless_empty(entry, "risk_level", value_of(ast::find_argument(options, "risk_level")));
    const std::string_view risk = member_text(entry, "risk_level");
    if (risk == "high" || risk == "critical") entry.own_map().set("requires_approval", true);
  }

  Value describe_flow(const ast::Function& flow) const {
    std::vector<Value> parameters;
    for (const ast::Parameter& parameter : flow.parameters)
      parameters.push_back(make_map({{"name", parameter.name.text}, {"type", type_text(parameter.type)}}));
    std::vector<Value> topology;
    for (const Span statement : Census{flow.body}.topology) {
      const std::string text = text_of(statement);
      topology.emplace_back(text.substr(0, text.find_last_not_of("; ") + 1));
    }
    Value entry = make_map({{"name", flow.name.text},
                            {"parameters", make_list(std::move(parameters))},
                            {"statements_count", flow.body.statements.size()}});
    set_unless_empty(entry, "contracts", contracts(flow.clauses));
    entry.own_map().set("dag_topology", make_list(std::move(topology)));
    return placed(flow.name.span, std::move(entry));
  }

  Value contracts(ast::List<ast::Clause> clauses) const {
    if (clauses.empty()) return {};
    std::vector<Value> before;
    std::vector<Value> after;
    for (const ast::Clause& clause : clauses) {
      const Value condition = display(value_of(clause.condition));
      if (clause.kind != ast::ClauseKind::Ensures) before.push_back(condition);
      if (clause.kind != ast::ClauseKind::Requires) after.push_back(condition);
    }
    return make_map({{"requires", make_list(std::move(before))}, {"ensures", make_list(std::move(after))}});
  }

  Value types_of(ast::List<ast::Parameter> fields) const {
    Value types = make_map();
    for (const ast::Parameter& field : fields) types.own_map().set(field.name.text, type_text(field.type));
    return types;
  }

  Value type_text(const ast::Type* type) const {
    if (type == nullptr) return "any";
    const auto* quoted = type->as<ast::QuotedType>();
    return quoted != nullptr ? Value{quoted->text} : Value{text_of(type->span)};
  }

  Value settings(ast::Arguments arguments) const {
    Value map = make_map();
    for (const auto& [name, value] : arguments)
      map.own_map().set(name.empty() ? std::string_view{"value"} : name.text, value_of(value));
    return map;
  }

  // Nothing is run, so what is no literal is given as its source text.
  Value value_of(const ast::Expr* expr) const {
    if (expr == nullptr || expr->as<ast::Null>() != nullptr) return {};
    if (const auto* text = expr->as<ast::String>()) return text->value;
    if (const auto* flag = expr->as<ast::Bool>()) return flag->value;
    if (const auto* integer = expr->as<ast::Int>()) return integer->value;
    if (const auto* number = expr->as<ast::Float>()) return number->value;
    if (const auto* list = expr->as<ast::ListLiteral>()) {
      std::vector<Value> items;
      for (const ast::Expr* item : list->items) items.push_back(value_of(item));
      return make_list(std::move(items));
    }
    const auto* map = expr->as<ast::MapLiteral>();
    if (map == nullptr) return text_of(expr->span);
    Value entries = make_map();
    for (const auto& [key, value] : map->entries)
      entries.own_map().set(display(value_of(key)), value_of(value));
    return entries;
  }

  std::string text_of(Span span) const { return replace_all(program_.sources.text(span), "\r\n", "\n"); }

  Value placed(Span name, Value entry) const {
    const Span whole = layout_.declaration_around(name);
    const Location start = program_.sources.locate(whole);
    const Location end = program_.sources.locate({whole.end, whole.end});
    entry.own_map().set("source", make_map({{"file", repair_utf8(start.file)},
                                            {"line", start.line},
                                            {"column", start.column},
                                            {"end_line", end.line},
                                            {"end_column", end.column}}));
    return entry;
  }

  const CheckedProgram& program_;
  Layout layout_;
  std::map<std::string_view, std::vector<Value>> lists_;
};

std::string render_entry(const Value& entry) {
  if (!entry.is(Tag::Map)) return fmt::format("  {}\n", display(entry));
  const Value source = member(entry, "source");
  std::string text = fmt::format("  {}  ({}:{})\n", member_text(entry, "name"), member_text(source, "file"),
                                 display(member(source, "line")));
  for (const auto& [key, value] : entry.as_map()) {
    const std::string shown = display(value);
    if (key.text() == "name" || key.text() == "source" || shown.empty() || shown == "[]") continue;
    text += fmt::format("    {}: {}\n", key.text(), replace_all(trim(shown), "\n", "\n      "));
  }
  return text;
}

}  // namespace

Value outline_of(const CheckedProgram& program, std::string_view path, std::string_view version) {
  Value outline = make_map({{"file", repair_utf8(std::string{path})}, {"version", version}});
  for (const std::string_view list : counted_lists) outline.own_map().set(list, make_list());
  outline.own_map().set("implements_annotations", make_list());
  const Diagnostic* gap = find_gap(program);
  if (gap == nullptr) Outliner{program}.fill(outline);

  Value summary = make_map();
  for (const std::string_view list : counted_lists)
    summary.own_map().set(fmt::format("total_{}", list), member(outline, list).items().size());
  outline.own_map().set("summary", summary);
  if (gap != nullptr) {
    const Location place = program.sources.locate(gap->primary.span);
    outline.own_map().set("parse_error",
                          repair_utf8(fmt::format("{}:{}:{}: {}", place.line == 0 ? path : place.file,
                                                  place.line, place.column, gap->message)));
  }
  return outline;
}

std::string render_outline(const Value& outline) {
  std::string text = fmt::format("{}\n", member_text(outline, "file"));
  if (const std::string_view error = member_text(outline, "parse_error"); !error.empty())
    text += fmt::format("\nparse_error: {}\n", error);
  for (const std::string_view name : counted_lists) {
    const Value list = member(outline, name);
    if (!list.items().empty()) text += fmt::format("\n{} ({})\n", name, list.items().size());
    for (const Value& entry : list.items()) text += render_entry(entry);
  }
  return escape_controls(text);
}

}  // namespace nexa::survey
