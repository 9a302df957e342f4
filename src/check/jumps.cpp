#include "check/context.h"

namespace nexa::check {
namespace {

// Refuses statements that stand where they cannot work.
class JumpChecker : public ast::Walker {
 public:
  explicit JumpChecker(Context& context)
      : diagnostics_(context.diagnostics()), has_gaps_(context.has_syntax_errors) {}

  using Walker::visit;

  void visit(const ast::Function& function) override {
    within({}, [&] { visit_children(function); });
  }

  void visit(const ast::Expr& expr) override {
    if (expr.as<ast::Receive>() != nullptr) {
      diagnostics_.error(Code::Receive, expr.span, "there is no `receive`: an actor reads its mailbox itself")
          .help("send with `pass value to actor`, and get the answer with `await actor`");
    } else if (expr.as<ast::Fork>() != nullptr) {
      within({}, [&] { visit_children(expr); });
    } else if (const auto* otherwise = expr.as<ast::Otherwise>();
               otherwise != nullptr && otherwise->block != nullptr) {
      visit(*otherwise->value);
      visit_handler(*otherwise->block);
    } else {
      visit_children(expr);
    }
  }

  void visit(const ast::Stmt& stmt) override {
    if (const auto* node = stmt.as<ast::While>()) return visit_loop(node->condition, node->body);
    if (const auto* node = stmt.as<ast::For>()) return visit_loop(node->items, node->body);
    if (const auto* node = stmt.as<ast::Loop>()) return visit_loop(node->until, node->body);
    if (const auto* node = stmt.as<ast::Autoloop>()) {
      for (const ast::Argument& option : node->options) visit(*option.value);
      return visit_loop(nullptr, node->body);
    }
    if (const auto* node = stmt.as<ast::Try>()) return visit_try(stmt, *node);
    if (const auto* node = stmt.as<ast::Defer>())
      return visit_cleanup(node->only_on_error ? "errdefer" : "defer", node->body);
    if (const auto* node = stmt.as<ast::Hook>()) return within({}, [&] { visit(node->body); });

    if (stmt.as<ast::Break>() != nullptr) check_loop_jump(stmt, "break");
    if (stmt.as<ast::Continue>() != nullptr) check_loop_jump(stmt, "continue");
    if (stmt.as<ast::Return>() != nullptr && !place_.cleanup.empty()) refuse_leaving(stmt, "return");
    if (const auto* node = stmt.as<ast::Throw>();
        node != nullptr && node->value == nullptr && !place_.in_handler) {
      diagnostics_
          .error(Code::MisplacedJump, stmt.span, "`throw` without a value is only allowed in a handler")
          .help("say what to raise, on the same line: `throw ValueError(\"...\")`");
    }
    visit_children(stmt);
  }

 private:
  struct Place {
    bool in_loop = false;
    bool in_handler = false;
    // The keyword of the innermost `defer`, `errdefer` or `finally`, or empty.
    std::string_view cleanup;
    bool has_loop_outside_cleanup = false;
  };

  template <class Visit>
  void within(Place place, const Visit& visit_inside) {
    const Place outer = std::exchange(place_, place);
    visit_inside();
    place_ = outer;
  }

  void visit_loop(const ast::Expr* header, const ast::Block& body) {
    if (header != nullptr) visit(*header);
    Place inside = place_;
    inside.in_loop = true;
    within(inside, [&] { visit(body); });
  }

  void visit_handler(const ast::Block& body) {
    Place inside = place_;
    inside.in_handler = true;
    within(inside, [&] { visit(body); });
  }

  void visit_cleanup(std::string_view keyword, const ast::Block& body) {
    const bool has_loop = place_.in_loop || place_.has_loop_outside_cleanup;
    within({.in_handler = place_.in_handler, .cleanup = keyword, .has_loop_outside_cleanup = has_loop},
           [&] { visit(body); });
  }

  void visit_try(const ast::Stmt& stmt, const ast::Try& node) {
    if (!node.is_agent && node.catches.empty() && node.finally == nullptr && !has_gaps_) {
      diagnostics_
          .error(Code::TryWithoutHandler, {stmt.span.begin, stmt.span.begin + 3},
                 "this `try` has no `catch` or `finally`")
          .help("add `catch (e) { ... }` after its block");
    }
    for (const ast::Argument& option : node.options) visit(*option.value);
    visit(node.body);
    for (const ast::Catch& branch : node.catches) visit_handler(branch.body);
    if (node.finally != nullptr) visit_cleanup("finally", *node.finally);
  }

  void check_loop_jump(const ast::Stmt& stmt, std::string_view keyword) {
    if (place_.in_loop) return;
    if (place_.has_loop_outside_cleanup) return refuse_leaving(stmt, keyword);
    diagnostics_.error(Code::MisplacedJump, stmt.span, "`{}` is only allowed in a loop", keyword);
  }

  void refuse_leaving(const ast::Stmt& stmt, std::string_view keyword) {
    diagnostics_.error(Code::MisplacedJump, stmt.span, "`{}` cannot leave `{}`", keyword, place_.cleanup)
        .help("clean-up runs when the way out is already decided");
  }

  Diagnostics& diagnostics_;
  bool has_gaps_;
  Place place_;
};

}  // namespace

void check_jumps(Context& context) {
  JumpChecker checker(context);
  walk_program(context, checker);
}

}  // namespace nexa::check
