#include "vm/compiler/servers.h"

#include <array>

#include "syntax/route_pattern.h"
#include "vm/compiler/compiler.h"
#include "vm/machine/callable.h"

namespace nexa::vm {
namespace {

using ast::BinaryOp;
using ast::RouteKind;

// By RouteKind.
constexpr auto kind_names = std::to_array<std::string_view>(
    {"static", "cors", "middleware", "require_auth", "group", "route", "semantic"});

Value compile_list(Unit& unit, ast::ScopeId scope, const std::vector<const ast::Expr*>& items) {
  const Index chunk = unit.add_chunk(unit.describe_thunk("server", items.front()->span));
  Compiler::build(unit, chunk, scope, [&](Compiler& compiler) { compiler.list_of(items); });
  return make_closure(unit.chunk(chunk));
}

// In `A >> B` as a handler, `A` is the first stage, and not the input.
void add_stages(const Unit& unit, const ast::Expr& expr, std::vector<const ast::Expr*>& stages,
                Value& chain) {
  const auto* binary = expr.as<ast::Binary>();
  const bool is_link = binary != nullptr && binary->op >= BinaryOp::Send;
  if (is_link) add_stages(unit, *binary->left, stages, chain);
  stages.push_back(is_link ? binary->right : &expr);
  chain.own_items().push_back(make_map({{"source", unit.checked.sources.text(stages.back()->span)},
                                        {"reconciles", is_link && binary->op == BinaryOp::Consensus}}));
}

void add_handler(Unit& unit, const ast::Server& server, const ast::Expr& handler, Map& rule) {
  std::vector<const ast::Expr*> stages;
  Value chain = make_list();
  add_stages(unit, handler, stages, chain);
  const auto* declared = std::get_if<binding::Declared>(&unit.checked.binding_of(handler));
  const bool is_agent = declared != nullptr && declared->kind == binding::DeclaredKind::Agent;
  rule.set("code", compile_list(unit, server.scope, stages));
  rule.set("handler", unit.checked.sources.text(handler.span));
  rule.set("type", is_agent ? "agent" : "fn");
  if (stages.size() == 1) return;
  rule.set("type", "dag");
  rule.set("chain", std::move(chain));
}

void add_rules(Unit& unit, const ast::Server& server, ast::List<ast::Route> routes, const std::string& prefix,
               std::vector<Value>& rules) {
  for (const ast::Route& route : routes) {
    const std::string path = join_route(prefix, route.path.value);
    if (route.kind == RouteKind::Group) {
      add_rules(unit, server, route.children(), path, rules);
      continue;
    }
    Value rule = make_map({{"kind", kind_names.at(static_cast<std::size_t>(route.kind))},
                           {"path", path},
                           {"method", route.method.text},
                           {"folder", route.folder.value}});
    if (route.kind == RouteKind::Route || route.kind == RouteKind::SemanticRoute) {
      add_handler(unit, server, *route.value, rule.own_map());
    } else if (route.value != nullptr) {
      rule.own_map().set("code", compile_list(unit, server.scope, {route.value}));
    }
    rules.push_back(std::move(rule));
  }
}

}  // namespace

void Compiler::list_of(const std::vector<const ast::Expr*>& items) {
  const auto here = code_.at(items.front()->span);
  enter({});
  returned_ = code_.allocate();
  make_list(std::vector<Input>(items.begin(), items.end()), *returned_);
  return_value(*returned_, false);
}

Value compile_servers(Unit& unit) {
  std::vector<Value> servers;
  for (const ast::Server* server : unit.checked.servers) {
    std::vector<Value> rules;
    add_rules(unit, *server, server->routes, "", rules);
    servers.push_back(make_map(
        {{"name", server->name.text}, {"port", server->port}, {"rules", make_list(std::move(rules))}}));
  }
  return servers.empty() ? Value{} : make_list(std::move(servers));
}

}  // namespace nexa::vm
