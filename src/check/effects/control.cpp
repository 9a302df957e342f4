#include "check/effects/builder.h"

namespace nexa::check::effects {
namespace {

bool always_leaves(const ast::Block& block) {
  return !block.statements.empty() && ast::always_leaves(*block.statements.back());
}

const ast::If* as_if(const ast::Stmt& stmt) {
  const auto* expression = stmt.as<ast::ExprStmt>();
  return expression == nullptr ? nullptr : expression->value->as<ast::If>();
}

Node approved_if(bool is_approved) {
  return {.approval = is_approved ? Approval::Always : Approval::None};
}

}  // namespace

void Builder::visit(const ast::Block& block) {
  const NodeId body = make({});
  const NodeId deferred = make({});
  add({.kind = Kind::Cleanup, .children = {body, deferred}});
  within(body, [&] {
    for (const ast::Stmt* stmt : block.statements) {
      if (const auto* defer = stmt->as<ast::Defer>()) {
        within(deferred, [&] { visit(defer->body); });
        continue;
      }
      visit(*stmt);
      const ast::If* check = as_if(*stmt);
      if (check != nullptr && is_refusal(*check->branches[0].condition) &&
          always_leaves(check->branches[0].body))
        current_ = add(approved_if(true));
    }
  });
}

void Builder::visit(const ast::Stmt& stmt) {
  if (control_statement(stmt)) return;
  if (const auto* let = stmt.as<ast::Let>()) return assign(*let->pattern, *let->value);
  if (const auto* nested = stmt.as<ast::NestedFunction>())
    return assign(nested->function->name, closure(*nested->function));
  if (const auto* assignment = stmt.as<ast::Assign>()) {
    const NodeId held = make({.kind = Kind::Choice});
    hold(held, *assignment->value);
    hold(make({}), *assignment->target);
    if (const ast::Name* root = ast::place_root(*assignment->target)) assign(*root, held);
    return;
  }

  visit_children(stmt);
  if (stmt.as<ast::Assert>() != nullptr || stmt.as<ast::Clause>() != nullptr)
    add({.kind = Kind::Hazard, .span = stmt.span});
  if (stmt.as<ast::Throw>() != nullptr) add({.kind = Kind::Throw, .span = stmt.span});
  if (stmt.as<ast::Return>() != nullptr) add({.kind = Kind::Return});
  if (stmt.as<ast::Break>() != nullptr) add({.kind = Kind::Break});
  if (stmt.as<ast::Continue>() != nullptr) add({.kind = Kind::Continue});
}

// False if the statement neither branches nor repeats.
bool Builder::control_statement(const ast::Stmt& stmt) {
  if (const auto* each = stmt.as<ast::For>()) {
    assign(*each->pattern, *each->items);
    add_visited(each->body, {.kind = Kind::Loop});
  } else if (stmt.as<ast::While>() != nullptr || stmt.as<ast::Loop>() != nullptr ||
             stmt.as<ast::Autoloop>() != nullptr) {
    within(add({.kind = Kind::Loop}), [&] { visit_children(stmt); });
  } else if (const auto* hook = stmt.as<ast::Hook>()) {
    const ast::ScopeId outer = std::exchange(scope_, hook->scope);
    within(add({.kind = Kind::Loop}), [&] { add_visited(hook->body, {.kind = Kind::Code}); });
    scope_ = outer;
  } else if (const auto* attempt = stmt.as<ast::Try>()) {
    try_statement(*attempt);
  } else if (const auto* judged = stmt.as<ast::SemanticIf>()) {
    visit(*judged->subject);
    add({.kind = Kind::Read, .span = judged->condition->span});
    within(add({.kind = Kind::Choice}), [&] {
      add_visited(judged->body);
      add_visited(judged->otherwise != nullptr ? *judged->otherwise : ast::Block());
    });
  } else {
    return false;
  }
  return true;
}

bool Builder::control_expression(const ast::Expr& expr) {
  const auto* binary = expr.as<ast::Binary>();
  if (const auto* chain = expr.as<ast::If>()) {
    branches(*chain);
  } else if (const auto* match = expr.as<ast::Match>()) {
    visit(*match->subject);
    for (const ast::MatchArm& arm : match->arms) {
      if (arm.guard != nullptr) visit(*arm.guard);
    }
    within(add({.kind = Kind::Choice}), [&] {
      for (const ast::MatchArm& arm : match->arms) add_visited(arm.body);
      add({});
    });
  } else if (const auto* choice = expr.as<ast::SemanticChoice>()) {
    for (const ast::Argument& argument : choice->arguments) visit(*argument.value);
    cases(choice->cases);
  } else if (const auto* route = expr.as<ast::RouteByLabel>()) {
    visit(*route->subject);
    cases(route->cases);
  } else if (const auto* otherwise = expr.as<ast::Otherwise>()) {
    if (otherwise->block != nullptr) recovery(*otherwise->value, expr.span, *otherwise->block);
    if (otherwise->handler != nullptr) recovery(*otherwise->value, expr.span, *otherwise->handler);
  } else if (binary != nullptr && binary->op == ast::BinaryOp::Fallback) {
    recovery(*binary->left, expr.span, *binary->right);
  } else if (const auto* fork = expr.as<ast::Fork>()) {
    for (const ast::ForkBranch& branch : fork->branches) {
      const ast::ScopeId outer = std::exchange(scope_, branch.scope);
      add_visited(*branch.value, {.kind = Kind::Code, .starts_task = true});
      scope_ = outer;
    }
  } else {
    return false;
  }
  return true;
}

void Builder::branches(const ast::If& node) {
  within(add({}), [&] {
    for (const ast::IfBranch& branch : node.branches) {
      visit(*branch.condition);
      current_ = add({.kind = Kind::Choice});
      add_visited(branch.body, approved_if(is_approval(*branch.condition)));
      current_ = add(approved_if(is_refusal(*branch.condition)));
    }
    if (node.otherwise != nullptr) visit(*node.otherwise);
  });
}

void Builder::cases(ast::List<ast::Case> list) {
  if (list.empty()) return;
  add({.kind = Kind::Read, .span = list.front().label.span});
  within(add({.kind = Kind::Choice}), [&] {
    for (const ast::Case& each : list) add_visited(each.body);
  });
}

void Builder::try_statement(const ast::Try& node) {
  const ast::Expr* attempts = ast::find_argument(node.options, "attempts");
  const auto* count = attempts == nullptr ? nullptr : attempts->as<ast::Int>();
  const bool repeats = attempts != nullptr && (count == nullptr || count->value > 1);

  const NodeId body = within(make({.span = node.body.span}), [&] { visit(node.body); });
  const NodeId handlers = within(make({.kind = Kind::Choice}), [&] {
    for (const ast::Catch& branch : node.catches) add_visited(branch.body);
    if (repeats && node.catches.empty()) add({});
  });
  const bool is_handled = !graph_.nodes[handlers].children.empty();
  NodeId whole = is_handled ? make({.kind = Kind::Handled, .children = {body, handlers}}) : body;
  if (repeats) {
    whole = make({.kind = Kind::Loop, .children = {whole}});
    graph_.repetitions.push_back({Repetition::Kind::Attempts, attempts->span, {body}});
  }
  within(add({.kind = Kind::Cleanup, .children = {whole}}),
         [&] { add_visited(node.finally != nullptr ? *node.finally : ast::Block()); });
}

template <class Handler>
void Builder::recovery(const ast::Expr& value, Span span, const Handler& handler) {
  const NodeId node = within(add({.kind = Kind::Handled}), [&] {
    add_visited(value);
    add_visited(handler);
  });
  graph_.repetitions.push_back({Repetition::Kind::Recovery, span, graph_.nodes[node].children});
}

// Whether the condition holds only if a person has said yes.
bool Builder::is_approval(const ast::Expr& condition) const {
  if (const auto* both = condition.as<ast::Binary>(); both != nullptr && both->op == ast::BinaryOp::And)
    return is_approval(*both->left) || is_approval(*both->right);
  const auto* call = condition.as<ast::Call>();
  const auto* builtin =
      call == nullptr ? nullptr : std::get_if<binding::Builtin>(&program_.binding_of(*call->callee));
  return builtin != nullptr &&
         (builtin->declaration->name == "approve" || builtin->declaration->name == "wait_for_human");
}

bool Builder::is_refusal(const ast::Expr& condition) const {
  const auto* negation = condition.as<ast::Unary>();
  return negation != nullptr && negation->op == ast::UnaryOp::Not && is_approval(*negation->operand);
}

}  // namespace nexa::check::effects
