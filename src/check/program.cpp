#include "check/program.h"

namespace nexa {

const Binding& CheckedProgram::binding_of(const ast::Expr& expr) const {
  static constexpr Binding nothing;
  if (const auto* reference = expr.as<ast::NameRef>()) return binding_of(reference->name);
  if (const auto* member = expr.as<ast::Member>()) return binding_of(member->name);
  if (const auto* path = expr.as<ast::Path>()) return binding_of(path->name);
  return nothing;
}

}  // namespace nexa
