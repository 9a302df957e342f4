#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "check/program.h"
#include "vm/library.h"

// What the compiler needs to know about code before it reaches it.
namespace nexa::vm {

// Which method calls may change their receiver. A call is judged by the method's name alone.
class Changes {
 public:
  Changes(const CheckedProgram& checked, const Library& library);

  bool by_method_named(std::string_view name) const { return names_.contains(name); }
  bool by_method(const ast::Function& method) const { return methods_.contains(&method); }
  // Whether evaluating it could change any variable.
  bool by_evaluating(const ast::Expr& expr) const;

 private:
  std::unordered_set<std::string_view> names_;
  std::unordered_set<const ast::Function*> methods_;
};

// What a function uses outside the functions nested in it.
struct Features {
  // A `defer`, `errdefer`, `finally` or `with_context`.
  bool has_cleanup = false;
  bool has_errdefer = false;
  // A `?` or an `otherwise`.
  bool has_question = false;
  bool has_snapshots = false;
  // Each call of `old`.
  std::vector<const ast::Expr*> old_values;
};

Features find_features(const CheckedProgram& checked, const ast::Block& body, ast::List<ast::Clause> clauses);

// The NameRefs that are the only mention of their name in a plain expression: one with no block, closure or
// handler in it, and nothing that reads variables by name. The expression may take the value of such a
// variable, if nobody is going to look at the variable again.
std::vector<const ast::Expr*> find_single_reads(const CheckedProgram& checked, const ast::Expr& expr);

// The variable of the block's textually last assignment, or null.
const ast::Name* find_last_assigned(const ast::Block& block);

// In the order of the source.
std::vector<const ast::Name*> find_bound_names(const ast::Pattern& pattern);

// Null unless the expression is a call whose callee is that special name.
const ast::Call* as_special_call(const CheckedProgram& checked, const ast::Expr& expr,
                                 binding::Special special);

}  // namespace nexa::vm
