#include "syntax/walk_declaration.h"

namespace nexa::ast {
namespace {

class Parts {
 public:
  Parts(Walker& walker, const std::function<void(ScopeId)>& enter) : walker_(walker), enter_(enter) {}

  void operator()(const Function* node) {
    if (!node->decorators.empty()) within(node->settings_scope, node->decorators);
    one(node);
  }
  void operator()(const Agent* node) {
    within(node->settings_scope, node->decorators, node->lets, node->properties, node->context);
    within(node->clauses_scope, node->clauses);
    one(node->functions);
  }
  void operator()(const Tool* node) { within(node->settings_scope, node->properties); }
  void operator()(const Test* node) { within(node->scope, &node->body); }
  void operator()(const Protocol* node) { one(node->fields); }
  void operator()(const Alias* node) { one(node->type); }
  void operator()(const Struct* node) { within(node->scope, node->fields, node->invariants); }
  void operator()(const Enum* node) { one(node->variants); }
  void operator()(const Trait* node) { one(node->methods); }
  void operator()(const Impl* node) { one(node->methods); }
  void operator()(const Resource* node) { within(node->scope, node->value); }
  void operator()(const Server* node) { within(node->scope, node->routes); }
  void operator()(const Job* node) {
    within(node->settings_scope, node->settings, node->perform, node->on_failure);
  }

 private:
  template <class... Children>
  void within(ScopeId scope, const Children&... children) {
    enter_(scope);
    (one(children), ...);
  }

  template <class Child>
  void one(const Child* child) {
    if (child != nullptr) walker_.visit(*child);
  }

  template <class Item>
  void one(List<Item> items) {
    for (const Item& item : items) one(item);
  }

  void one(const Argument& part) { one(part.value); }
  void one(const Decorator& part) { one(part.arguments); }
  void one(const Clause& part) { one(part.condition); }
  void one(const Variant& part) { one(part.fields); }
  void one(const Parameter& part) {
    one(part.type);
    one(part.default_value);
  }
  void one(const Route& part) {
    one(part.value);
    one(part.children());
  }

  Walker& walker_;
  const std::function<void(ScopeId)>& enter_;
};

}  // namespace

void walk_declaration(const Decl& declaration, Walker& walker, const std::function<void(ScopeId)>& enter) {
  std::visit(Parts(walker, enter), declaration.node);
}

}  // namespace nexa::ast
