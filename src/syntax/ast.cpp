#include "syntax/ast.h"

#include <algorithm>

namespace nexa::ast {

const Expr* find_argument(Arguments arguments, std::string_view name) {
  const Expr* found = nullptr;
  for (const Argument& argument : arguments) {
    if (argument.name.text == name) found = argument.value;
  }
  return found;
}

const Decorator* find_decorator(List<Decorator> decorators, std::string_view name) {
  const auto found =
      std::ranges::find(decorators, name, [](const Decorator& each) { return each.name.text; });
  return found == decorators.end() ? nullptr : &*found;
}

const Name* place_root(const Expr& expr) {
  const Expr* place = &expr;
  while (true) {
    if (const auto* member = place->as<Member>()) {
      place = member->object;
    } else if (const auto* index = place->as<Index>()) {
      place = index->object;
    } else {
      const auto* root = place->as<NameRef>();
      return root == nullptr ? nullptr : &root->name;
    }
  }
}

bool always_leaves(const Stmt& stmt) {
  return stmt.as<Return>() != nullptr || stmt.as<Throw>() != nullptr || stmt.as<Break>() != nullptr ||
         stmt.as<Continue>() != nullptr;
}

}  // namespace nexa::ast
