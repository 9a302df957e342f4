#include <algorithm>

#include "check/resolver.h"

namespace nexa::check {
namespace {

using Values = std::vector<const ast::Expr*>;

void add_values(Values& values, ast::Arguments settings) {
  for (const ast::Argument& setting : settings) values.push_back(setting.value);
}

Values values_of(ast::Arguments settings) {
  Values values;
  add_values(values, settings);
  return values;
}

Values values_of(ast::List<ast::Decorator> decorators) {
  Values values;
  for (const ast::Decorator& decorator : decorators) add_values(values, decorator.arguments);
  return values;
}

void add_handlers(Values& values, ast::List<ast::Route> routes) {
  for (const ast::Route& route : routes) {
    if (route.value != nullptr) values.push_back(route.value);
    add_handlers(values, route.children());
  }
}

void collect(Assignments& found, ast::List<ast::Parameter> parameters, ast::List<ast::Clause> clauses) {
  for (const ast::Parameter& parameter : parameters) {
    if (parameter.default_value != nullptr) found.visit(*parameter.default_value);
  }
  for (const ast::Clause& clause : clauses) found.visit(*clause.condition);
}

bool assigns_result(const ast::Stmt& stmt) {
  Assignments found;
  found.visit(stmt);
  return found.binds("result");
}

// Whether the search for a flow's value passes over the statement.
bool gives_no_value(const CheckedProgram& program, const ast::Stmt& stmt) {
  if (const auto* expression = stmt.as<ast::ExprStmt>()) {
    const ast::Expr& value = *expression->value;
    return value.as<ast::If>() == nullptr && value.as<ast::Match>() == nullptr &&
           value.as<ast::Fork>() == nullptr && value.as<ast::Python>() == nullptr;
  }
  if (const auto* assign = stmt.as<ast::Assign>()) return is_snapshot_call(program, *assign->value);
  if (const auto* assertion = stmt.as<ast::Assert>()) return assertion->is_verify;
  const auto* attempt = stmt.as<ast::Try>();
  if (stmt.as<ast::Autoloop>() != nullptr || stmt.as<ast::WithContext>() != nullptr ||
      (attempt != nullptr && attempt->is_agent)) {
    return !assigns_result(stmt);
  }
  return stmt.as<ast::Reflect>() != nullptr || stmt.as<ast::Restore>() != nullptr ||
         stmt.as<ast::Hook>() != nullptr || stmt.as<ast::Defer>() != nullptr;
}

}  // namespace

void resolve(Context& context) {
  context.program.scopes.resize(context.syntax.scope_count);
  context.program.bindings.resize(context.syntax.name_count);
  Resolver(context).run();
}

void Resolver::run() {
  top_level();
  only_observes_ = true;
  for (const ast::Test* test : program_.tests) {
    scopes_.open(test->scope);
    block_scope(test->body);
  }
  only_observes_ = false;
  services();
  for (std::uint32_t index = 0; index < program_.functions.size(); ++index) {
    unit_ = &context_.unit({DeclaredKind::Function, index});
    declared_function(*program_.functions[index].syntax);
  }
  for (std::uint32_t index = 0; index < program_.agents.size(); ++index) {
    unit_ = &context_.unit({DeclaredKind::Agent, index});
    agent(*program_.agents[index].syntax);
  }
  for (std::uint32_t index = 0; index < program_.tools.size(); ++index) {
    unit_ = &context_.unit({DeclaredKind::Tool, index});
    const ast::Tool& tool = *program_.tools[index].syntax;
    settings_scope(tool.settings_scope, values_of(tool.properties));
  }
  types();
}

void Resolver::top_level() {
  ast::List<ast::Parameter> taken_by_main;
  if (!program_.entry_flows.empty())
    taken_by_main = program_.functions[program_.entry_flows.front()].syntax->parameters;
  for (const std::string& input : context_.options.inputs) {
    const auto takes_it = [&](const ast::Parameter& parameter) { return parameter.name.text == input; };
    if (!input.empty() && std::ranges::none_of(taken_by_main, takes_it))
      scopes_.add_implicit(program_.arena.text(input));
  }
  Assignments found;
  found.visit(program_.top_level);
  add_variables(found);
  visit(program_.top_level);
  scopes_.current().result = scopes_.own_slot("result");
}

void Resolver::declared_function(const ast::Function& function) {
  if (!function.decorators.empty()) settings_scope(function.settings_scope, values_of(function.decorators));
  scopes_.open(function.scope);
  function_body(function);
}

void Resolver::visit(const ast::Function& lambda) {
  scopes_.open_closure(lambda.scope, lambda.name.text);
  function_body(lambda);
}

// Closes the scope.
void Resolver::function_body(const ast::Function& function) {
  const bool in_clause = std::exchange(in_clause_, false);
  parameters(function.parameters, "parameter");
  const auto runs_on_exit = [](const ast::Clause& clause) {
    return clause.kind != ast::ClauseKind::Requires;
  };
  if (std::ranges::any_of(function.clauses, runs_on_exit)) scopes_.add_implicit("result");
  Assignments found;
  collect(found, function.parameters, function.clauses);
  found.visit(function.body);
  add_variables(found);

  fields(function.parameters);
  if (function.return_type != nullptr) visit(*function.return_type);
  clauses(function.clauses);
  visit(function.body);
  if (function.kind == ast::FunctionKind::Flow) choose_flow_value(function);
  close_scope();
  in_clause_ = in_clause;
}

void Resolver::parameters(ast::List<ast::Parameter> list, std::string_view what) {
  for (const ast::Parameter& parameter : list) {
    const ast::Name& name = parameter.name;
    if (const std::optional<Binding> bound = scopes_.add_parameter(name.text, name.span)) {
      bind(name, *bound);
      continue;
    }
    context_.diagnostics()
        .error(Code::DuplicateParameter, name.span, "the {} `{}` is listed twice", what, name.text)
        .also(scopes_.current().variables[scopes_.own_slot(name.text).value_or(0)].span, "first listed here");
  }
}

void Resolver::add_variables(const Assignments& found) {
  for (const ast::Name* name : scopes_.add_variables(found)) report_unknown(*name);
}

// Closes the scope.
void Resolver::block_scope(const ast::Block& body) {
  Assignments found;
  found.visit(body);
  add_variables(found);
  visit(body);
  close_scope();
}

void Resolver::settings_scope(ast::ScopeId id, const Values& values, ast::List<const ast::Stmt*> lets) {
  scopes_.open(id);
  Assignments found;
  for (const ast::Stmt* let : lets) found.visit(*let);
  for (const ast::Expr* value : values) found.visit(*value);
  add_variables(found);
  for (const ast::Stmt* let : lets) visit(*let);
  for (const ast::Expr* value : values) setting(*value);
  close_scope();
}

void Resolver::clauses(ast::List<ast::Clause> list) {
  in_clause_ = true;
  for (const ast::Clause& clause : list) visit(*clause.condition);
  in_clause_ = false;
}

void Resolver::close_scope() {
  Scope& scope = scopes_.current();
  const std::optional<Slot> result = scopes_.own_slot("result");
  if (result && scope.variables[*result].role != VariableRole::Borrowed) scope.result = result;
  scopes_.close();
}

void Resolver::agent(const ast::Agent& node) {
  Values values = values_of(node.decorators);
  add_values(values, node.properties);
  add_values(values, node.context);
  settings_scope(node.settings_scope, values, node.lets);

  scopes_.open(node.clauses_scope);
  for (const std::string_view parameter : {"input", "args", "result"}) scopes_.add_parameter(parameter, {});
  Assignments found;
  collect(found, {}, node.clauses);
  add_variables(found);
  clauses(node.clauses);
  close_scope();
}

void Resolver::structure(const ast::Struct& node) {
  scopes_.open(node.scope);
  parameters(node.fields, "field");
  Assignments found;
  collect(found, node.fields, node.invariants);
  add_variables(found);
  fields(node.fields);
  for (const ast::Clause& invariant : node.invariants) visit(*invariant.condition);
  close_scope();
}

void Resolver::fields(ast::List<ast::Parameter> list) {
  for (const ast::Parameter& field : list) {
    if (field.type != nullptr) visit(*field.type);
    if (field.default_value != nullptr) visit(*field.default_value);
  }
}

void Resolver::types() {
  for (std::uint32_t index = 0; index < program_.structs.size(); ++index) {
    unit_ = &context_.unit({DeclaredKind::Struct, index});
    structure(*program_.structs[index].syntax);
  }
  for (std::uint32_t index = 0; index < program_.traits.size(); ++index) {
    unit_ = &context_.unit({DeclaredKind::Trait, index});
    for (const ast::Function* method : program_.traits[index]->methods) declared_function(*method);
  }
  for (const ast::Impl* impl : context_.impls) {
    unit_ = &context_.unit(context_.declared.at(impl->type.text));
    bind(impl->type, context_.declared.at(impl->type.text));
    if (const std::optional<Declared> trait = context_.find(impl->trait.text)) bind(impl->trait, *trait);
    for (const ast::Function* method : impl->methods) declared_function(*method);
  }
  for (const ast::Protocol* protocol : program_.protocols) fields(protocol->fields);
  for (const ast::Alias* alias : program_.aliases) visit(*alias->type);
  for (const EnumInfo& type : program_.enums) {
    type_parameters_ = type.syntax->type_parameters;
    for (const ast::Variant& variant : type.syntax->variants) fields(variant.fields);
  }
}

void Resolver::services() {
  const auto code_scope = [&](ast::ScopeId id, const Values& values) {
    scopes_.open(id);
    Assignments found;
    for (const ast::Expr* value : values) found.visit(*value);
    add_variables(found);
    for (const ast::Expr* value : values) visit(*value);
    close_scope();
  };
  for (const ast::Server* server : program_.servers) {
    Values handlers;
    add_handlers(handlers, server->routes);
    code_scope(server->scope, handlers);
  }
  for (const ast::Job* job : program_.jobs) {
    settings_scope(job->settings_scope, values_of(job->settings));
    if (job->perform != nullptr) declared_function(*job->perform);
    if (job->on_failure != nullptr) declared_function(*job->on_failure);
  }
  for (std::uint32_t index = 0; index < program_.resources.size(); ++index) {
    const ast::Resource& resource = *program_.resources[index];
    unit_ = &context_.unit({DeclaredKind::Resource, index});
    in_kv_ = resource.kind == ast::ResourceKind::Kv;
    code_scope(resource.scope, {resource.value});
  }
  in_kv_ = false;
}

void Resolver::choose_flow_value(const ast::Function& flow) {
  Scope& scope = scopes_.current();
  const std::optional<Slot> result = scopes_.own_slot("result");
  scope.flow_value = result;
  const auto statements = flow.body.statements;
  const auto last = std::find_if_not(statements.rbegin(), statements.rend(),
                                     [&](const ast::Stmt* stmt) { return gives_no_value(program_, *stmt); });
  const auto* assign = last == statements.rend() ? nullptr : (*last)->as<ast::Assign>();
  const auto* target =
      assign == nullptr || assign->is_compound ? nullptr : assign->target->as<ast::NameRef>();
  if (target == nullptr) return;

  scope.flow_value = scopes_.own_slot(target->name.text);
  if (result && result != scope.flow_value && scope.variables[*result].role == VariableRole::Assigned &&
      !context_.has_syntax_errors) {
    context_.diagnostics()
        .warning(Code::ResultNotReturned, target->name.span, "`{}` returns `{}`, not `result`",
                 flow.name.text, target->name.text)
        .label("a flow returns the variable of its last assignment")
        .also(scope.variables[*result].span, "`result` is assigned here")
        .help("end the flow with `return result`");
  }
}

}  // namespace nexa::check
