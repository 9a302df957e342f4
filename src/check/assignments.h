#pragma once

#include <string_view>
#include <vector>

#include "syntax/walk.h"

namespace nexa::check {

// Collects the names that one scope's code binds or changes. It leaves out closures, and binders' own names.
class Assignments : public ast::Walker {
 public:
  struct Bound {
    const ast::Name* name = nullptr;
    bool is_implicit = false;
  };
  struct Changed {
    const ast::Name* name = nullptr;
    // Otherwise a method is called on it, which may change nothing.
    bool is_assigned = false;
  };

  std::vector<Bound> bound;
  std::vector<Changed> changed;
  std::vector<const ast::Name*> python_words;
  bool has_loop = false;
  bool reads_runtime = false;

  using Walker::visit;
  void visit(const ast::Expr& expr) override;
  void visit(const ast::Stmt& stmt) override;
  void visit(const ast::Pattern& pattern) override;
  void visit(const ast::Function& /*closure*/) override {}

  bool binds(std::string_view name) const;

 private:
  bool is_own(const ast::Name& name) const;
  void bind(const ast::Name& name, bool is_implicit = false);
  void change(const ast::Expr& place, bool is_assigned);
  void visit_under(const ast::Binder& binder, const ast::Block& block);
  void visit_try(const ast::Try& node);

  std::vector<std::string_view> binders_;
};

}  // namespace nexa::check
