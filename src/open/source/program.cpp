#include "open/source/program.h"

#include <algorithm>
#include <map>

#include "open/base/canonical.h"

namespace nexa::open {
namespace {

Value parameters_as_value(const std::vector<TypedName>& parameters) {
  Value list = make_list();
  for (const auto& [name, type] : parameters)
    list.own_items().push_back(make_map({{"name", name}, {"type", type}}));
  return list;
}

std::string text_in(const Value& container, std::string_view key) {
  return std::string{member_text(container, key)};
}

std::vector<TypedName> parameters_in(const Value& container) {
  std::vector<TypedName> parameters;
  for (const Value& item : member_items(container, "parameters"))
    parameters.push_back({text_in(item, "name"), text_in(item, "type")});
  return parameters;
}

Value handler_as_value(const Handler& handler) {
  return make_map({{"event", handler.event},
                   {"parameter", handler.parameter},
                   {"goal", handler.goal},
                   {"result", handler.result},
                   {"repository", handler.repository},
                   {"span", handler.span}});
}

}  // namespace

bool Goal::has_capability(std::string_view capability) const {
  return std::ranges::find(capabilities, capability) != capabilities.end();
}

const Goal* Program::find_goal(std::string_view goal_name) const {
  const auto found = std::ranges::find(goals, goal_name, &Goal::name);
  return found == goals.end() ? nullptr : &*found;
}

std::vector<std::string> Program::obligations() const {
  std::vector<std::string> names;
  for (const Goal& goal : goals) {
    if (!goal.implementation) names.push_back(goal.name);
  }
  return names;
}

std::vector<const Goal*> Program::in_order(const std::vector<const Goal*>& wanted) const {
  std::map<std::string_view, const Goal*> unseen;
  for (const Goal& goal : goals) unseen.emplace(goal.name, &goal);

  std::vector<const Goal*> ordered;
  const auto visit = [&](const auto& self, std::string_view goal_name) -> void {
    const auto taken = unseen.extract(goal_name);
    if (taken.empty()) return;
    for (const std::string& dependency : taken.mapped()->depends_on) self(self, dependency);
    ordered.push_back(taken.mapped());
  };
  for (const Goal* goal : wanted) visit(visit, goal->name);
  return ordered;
}

Value to_value(const Implementation& implementation) {
  return make_map({{"kind", implementation.kind}, {"body", implementation.body}});
}

Value to_value(const Goal& goal) {
  Value value = make_map({{"name", goal.name},
                          {"parameters", parameters_as_value(goal.parameters)},
                          {"return_type", goal.return_type},
                          {"intent", goal.intent},
                          {"stage", goal.stage},
                          {"context", make_text_list(goal.context)},
                          {"capabilities", make_text_list(goal.capabilities)},
                          {"checks", make_text_list(goal.checks)},
                          {"reviews", make_text_list(goal.reviews)},
                          {"depends_on", make_text_list(goal.depends_on)},
                          {"implementation", goal.implementation ? to_value(*goal.implementation) : Value{}},
                          {"span", goal.span}});
  if (goal.asks_for_nexa) value.own_map().set("open_kind", "nexa");
  return value;
}

Value to_value(const Program& program) {
  std::vector<Value> goals;
  goals.reserve(program.goals.size());
  for (const Goal& goal : program.goals) goals.push_back(to_value(goal));
  std::vector<Value> handlers;
  handlers.reserve(program.handlers.size());
  for (const Handler& handler : program.handlers) handlers.push_back(handler_as_value(handler));
  return make_versioned({{"language_version", language_version},
                         {"name", program.name},
                         {"parameters", parameters_as_value(program.parameters)},
                         {"environment", program.environment},
                         {"sandbox", program.sandbox},
                         {"acceptance", program.acceptance},
                         {"goals", make_list(std::move(goals))},
                         {"handlers", make_list(std::move(handlers))}});
}

Implementation to_implementation(const Value& value) {
  return {text_in(value, "kind"), text_in(value, "body")};
}

Goal to_goal(const Value& value) {
  const Value implementation = member(value, "implementation");
  return {.name = text_in(value, "name"),
          .parameters = parameters_in(value),
          .return_type = text_in(value, "return_type"),
          .intent = text_in(value, "intent"),
          .stage = text_in(value, "stage"),
          .context = texts_of(member(value, "context")),
          .capabilities = texts_of(member(value, "capabilities")),
          .checks = texts_of(member(value, "checks")),
          .reviews = texts_of(member(value, "reviews")),
          .depends_on = texts_of(member(value, "depends_on")),
          .implementation =
              implementation.is_null() ? std::nullopt : std::optional{to_implementation(implementation)},
          .asks_for_nexa = member_text(value, "open_kind") == "nexa",
          .span = member(value, "span")};
}

Program to_program(const Value& value) {
  Program program{.name = text_in(value, "name"),
                  .parameters = parameters_in(value),
                  .environment = text_in(value, "environment"),
                  .sandbox = text_in(value, "sandbox"),
                  .acceptance = text_in(value, "acceptance")};
  for (const Value& goal : member_items(value, "goals")) program.goals.push_back(to_goal(goal));
  for (const Value& handler : member_items(value, "handlers")) {
    program.handlers.push_back({text_in(handler, "event"), text_in(handler, "parameter"),
                                text_in(handler, "goal"), text_in(handler, "result"),
                                text_in(handler, "repository"), member(handler, "span")});
  }
  return program;
}

std::string digest_of(const Goal& goal) {
  Value value = to_value(goal);
  value.own_map().erase("span");
  return digest_of(value);
}

std::string digest_of(const Program& program) {
  Value value = to_value(program);
  for (const char* part : {"goals", "handlers"}) {
    for (Value& item : value.own_map().slot(part).own_items()) item.own_map().erase("span");
  }
  return digest_of(value);
}

}  // namespace nexa::open
