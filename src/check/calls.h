#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "check/context.h"

namespace nexa::check {

// Checks the number and names of arguments, where the callee is known.
class CallChecker {
 public:
  explicit CallChecker(Context& context) : context_(context) {}

  // `is_piped` counts a first argument that `|>` supplies.
  void check(const ast::Expr& callee, ast::Arguments arguments, bool is_piped, Diagnostics& findings);

 private:
  struct Signature {
    std::vector<Parameter> parameters;
    // No place for a builtin.
    Span declaration;
    // A builtin's parameters, as its manual gives them.
    std::string_view spelling;
  };

  // Null if any arguments could be right.
  const Signature* signature_of(const Binding& callee);
  const Signature* declared_signature(const ast::Name& name, ast::List<ast::Parameter> parameters,
                                      bool all_optional);
  const Signature* builtin_signature(const void* key, std::string_view spelling);
  Diagnostic* find_mistake(const Signature& signature, const ast::Expr& callee, ast::Arguments arguments,
                           bool is_piped, Diagnostics& findings);

  Context& context_;
  // By the address of what declares it.
  std::unordered_map<const void*, Signature> signatures_;
};

}  // namespace nexa::check
