#include <algorithm>

#include "syntax/parser.h"

namespace nexa::ast {
namespace {

Level tighter(Level level) {
  return static_cast<Level>(static_cast<std::uint8_t>(level) + 1);
}

bool is_list_literal_of_names(const Expr& expr) {
  const auto* list = expr.as<ListLiteral>();
  const auto is_name = [](const Expr* item) { return item->as<NameRef>() != nullptr; };
  return list != nullptr && !list->items.empty() && std::ranges::all_of(list->items, is_name);
}

}  // namespace

const Expr* Parser::expression(Level loosest) {
  const Span start = at_->span;
  const std::uint32_t tallest_sibling = std::exchange(tallest_, 0);
  const Expr* left = prefixed();
  for (Operator found = peek_operator(*left, loosest); found.level >= loosest;
       found = peek_operator(*left, loosest)) {
    left = operation(start, left, found);
    add_link();
  }
  tallest_ = std::max(tallest_, tallest_sibling);
  return left;
}

// For an operand that no bracket encloses, which is therefore counted here.
const Expr* Parser::nested_expression(Level loosest) {
  const ModeChange change(mode_);
  deepen();
  return expression(loosest);
}

const Expr* Parser::head() {
  const ModeChange change(mode_);
  mode_.in_head = true;
  return nested_expression();
}

void Parser::add_link() {
  if (++tallest_ <= max_chain_links) return;
  report(Code::LimitExceeded, at_[-1].span,
         fmt::format("this expression chains more than {} operations", max_chain_links))
      .help("split it into several statements");
  tallest_ = 0;
  throw ParseFailure();
}

bool Parser::breaks_expression() const {
  if (!at_->starts_line || mode_.in_brackets) return false;
  return at_->is_opener() || (at(Kind::Minus) && peek().span.begin == at_->span.end);
}

// The table of precedence.
Parser::Operator Parser::peek_operator(const Expr& left, Level loosest) const {
  switch (at_->kind) {
    case Kind::Name: return {at_recovery_operator() ? Level::Recovery : Level::None, BinaryOp::Fallback};
    case Kind::Or: return {Level::Or, BinaryOp::Or};
    case Kind::And: return {Level::And, BinaryOp::And};
    case Kind::BarBar:
      if (is_list_of_names(peek())) return {Level::Pipeline, BinaryOp::Background};
      return {Level::Or, BinaryOp::Or};
    case Kind::AmpAmp:
      if (at_consensus(left, loosest)) return {Level::Pipeline, BinaryOp::Consensus};
      return {Level::And, BinaryOp::And};
    case Kind::Not: return {peek().kind == Kind::In ? Level::Comparison : Level::None};
    case Kind::Equal:
    case Kind::NotEqual:
    case Kind::Less:
    case Kind::LessEqual:
    case Kind::Greater:
    case Kind::GreaterEqual:
    case Kind::In:
    case Kind::Is: return {Level::Comparison};
    case Kind::Coalesce: return {Level::Coalesce, BinaryOp::Coalesce};
    case Kind::Pipe: return {Level::Pipeline, BinaryOp::Pipe};
    case Kind::Send: return {Level::Pipeline, BinaryOp::Send};
    case Kind::FanOut: return {Level::Pipeline, BinaryOp::FanOut};
    case Kind::Merge: return {Level::Pipeline, BinaryOp::Merge};
    case Kind::Plus: return {Level::Sum, BinaryOp::Add};
    case Kind::Minus: return {breaks_expression() ? Level::None : Level::Sum, BinaryOp::Subtract};
    case Kind::Star: return {Level::Product, BinaryOp::Multiply};
    case Kind::Slash: return {Level::Product, BinaryOp::Divide};
    case Kind::Percent: return {Level::Product, BinaryOp::Remainder};
    default: return {};
  }
}

bool Parser::at_recovery_operator() const {
  if (!at_keyword("otherwise") && !at_keyword("fallback")) return false;
  const Token& next = peek();
  const bool is_call = at_->starts_line && next.kind == Kind::LeftParen && next.span.begin == at_->span.end;
  return !is_call && (starts_expression(next) || (next.kind >= Kind::Break && next.kind <= Kind::Return));
}

bool Parser::is_list_of_names(const Token& opener) const {
  if (opener.kind != Kind::LeftBracket || opener.link == 1) return false;
  const auto fits = [&](const Token& token) {
    const std::string_view word = text(token);
    return token.kind == Kind::Comma ||
           (token.kind == Kind::Name && word != "True" && word != "False" && word != "None");
  };
  return std::all_of(&opener + 1, &opener + opener.link, fits);
}

bool Parser::at_consensus(const Expr& left, Level loosest) const {
  const Token& beyond = peek(2);
  const bool stands_alone =
      beyond.kind != Kind::Dot && (beyond.kind != Kind::LeftParen || beyond.starts_line);
  if (peek().kind == Kind::Name && stands_alone && context_.agent_names.contains(text(peek()))) return true;

  const bool is_compared = loosest == tighter(Level::Comparison);
  if (is_compared || at_[-1].kind != Kind::RightBracket) return false;
  const auto* stage = left.as<Binary>();
  const bool fans_out =
      stage != nullptr && (stage->op == BinaryOp::FanOut || stage->op == BinaryOp::Background);
  return is_list_literal_of_names(fans_out ? *stage->right : left);
}

const Expr* Parser::operation(Span start, const Expr* left, Operator found) {
  if (found.level == Level::Comparison) return comparison(start, left);
  if (is_name(*at_, "otherwise")) return otherwise(start, left);
  const Span operator_span = advance().span;
  const bool is_decrement =
      found.op == BinaryOp::Subtract && at(Kind::Minus) && !continues_with_expression(peek());
  if (is_decrement) {
    report(Code::ForeignSyntax, operator_span.to(at_->span), "Nexa has no `--`").help("write `-= 1`");
    throw ParseFailure();
  }
  if (found.level == Level::Coalesce) {
    if (const Expr* routed = routing(start, left)) return routed;
  }
  const Expr* right = expression(tighter(found.level));
  const auto* propagate = right->as<Propagate>();
  if (found.level != Level::Pipeline || propagate == nullptr || at_[-1].kind != Kind::Question) {
    return make_expr(start, Binary{found.op, operator_span, left, right});
  }
  const Binary stage{found.op, operator_span, left, propagate->operand};
  add_link();
  return make_expr(start, Propagate{arena_.make(Expr{{start.to(stage.right->span), stage}})});
}

std::optional<CompareOp> Parser::accept_comparison() {
  if (at(Kind::Not) && peek().kind == Kind::In) {
    at_ += 2;
    return CompareOp::NotIn;
  }
  if (accept(Kind::Equal)) return CompareOp::Equal;
  if (accept(Kind::NotEqual)) return CompareOp::NotEqual;
  if (accept(Kind::Less)) return CompareOp::Less;
  if (accept(Kind::LessEqual)) return CompareOp::LessEqual;
  if (accept(Kind::Greater)) return CompareOp::Greater;
  if (accept(Kind::GreaterEqual)) return CompareOp::GreaterEqual;
  if (accept(Kind::In)) return CompareOp::In;
  return std::nullopt;
}

const Expr* Parser::comparison(Span start, const Expr* left) {
  std::vector<Comparison> rest;
  if (accept(Kind::Is)) {
    const bool negated = accept(Kind::Not);
    const bool is_bool = at(Kind::True) || at(Kind::False) || is_name(*at_, "True") || is_name(*at_, "False");
    if (!is_bool) return make_expr(start, Is{left, type(), negated});
    rest.push_back({negated ? CompareOp::NotEqual : CompareOp::Equal, primary()});
  }
  while (const std::optional<CompareOp> op = accept_comparison()) {
    rest.push_back({*op, expression(tighter(Level::Comparison))});
  }
  return make_expr(start, Compare{left, arena_.list(rest)});
}

const Expr* Parser::otherwise(Span start, const Expr* left) {
  advance();
  Otherwise node{.value = left};
  if (at_binder() && !mode_.in_head) node.binder = binder();
  if (!node.binder.name.empty() || (at(Kind::LeftBrace) && !at_map())) {
    node.block = arena_.make(block());
  } else if ((at_->kind >= Kind::Break && at_->kind <= Kind::Return) || at_keyword("throw") ||
             at_keyword("raise")) {
    node.block = arena_.make(lone_statement());
  } else {
    node.handler = expression(tighter(Level::Recovery));
  }
  return make_expr(start, node);
}

// After `??`. Null if it only coalesces.
const Expr* Parser::routing(Span start, const Expr* subject) {
  if (at(Kind::LeftBrace) && peek(2).kind == Kind::FatArrow)
    return make_expr(start, RouteByLabel{subject, cases()});
  if (mode_.in_index || !at(Kind::Name) || peek().kind != Kind::Colon || peek(2).kind != Kind::Name)
    return nullptr;
  const Expr* first = name_reference();
  advance();
  return make_expr(start, RouteToAgent{subject, first, name_reference()});
}

const Expr* Parser::prefixed() {
  const Span start = at_->span;
  if (accept(Kind::Not) || accept(Kind::Bang)) {
    return make_expr(start, Unary{UnaryOp::Not, nested_expression(Level::Not)});
  }
  if (accept(Kind::Minus)) {
    return make_expr(start, Unary{UnaryOp::Negate, nested_expression(Level::Prefix)});
  }
  if (at_keyword("await") && continues_with_expression(peek())) {
    advance();
    return make_expr(start, Unary{UnaryOp::Await, nested_expression(Level::Prefix)});
  }
  if (at_keyword("spawn") && peek().kind == Kind::Name && !peek().starts_line) {
    advance();
    const Expr* agent = name_reference();
    return make_expr(start, Spawn{agent, arguments()});
  }
  return postfixed();
}

const Expr* Parser::postfixed() {
  const Span start = at_->span;
  const Expr* value = primary();
  while (!breaks_expression()) {
    if (at(Kind::LeftParen)) {
      value = make_expr(start, Call{value, arguments()});
    } else if (at(Kind::LeftBracket)) {
      value = subscript(start, value);
    } else if (accept(Kind::Dot)) {
      value = make_expr(start, Member{value, word("a field or method name")});
    } else if (accept(Kind::Question)) {
      value = make_expr(start, Propagate{value});
    } else {
      break;
    }
    add_link();
  }
  return value;
}

const Expr* Parser::subscript(Span start, const Expr* object) {
  const ModeChange change(mode_);
  enter(Kind::LeftBracket);
  mode_.in_index = true;
  const auto bound = [&] { return starts_expression(*at_) ? expression() : nullptr; };
  Slice slice{.object = object, .start = bound()};
  if (accept(Kind::ColonColon)) {
    slice.step = bound();
  } else if (accept(Kind::Colon)) {
    slice.stop = bound();
    if (accept(Kind::Colon)) slice.step = bound();
  } else {
    if (slice.start == nullptr) fail_expecting("an index");
    expect(Kind::RightBracket, "`]`");
    return make_expr(start, Index{object, slice.start});
  }
  expect(Kind::RightBracket, "`]`");
  return make_expr(start, slice);
}

Arguments Parser::arguments() {
  const Span start = at_->span;
  std::vector<Argument> list;
  const bool is_whole = brackets(Kind::LeftParen, [&] {
    Argument argument;
    if (at_->is_word() && (peek().kind == Kind::Colon || peek().kind == Kind::Assign)) {
      argument.name = take_name();
      advance();
    }
    argument.value = expression();
    if (argument.name.empty() && !list.empty() && !list.back().name.empty()) {
      report(Code::UnexpectedToken, argument.value->span, "a positional argument cannot follow a named one");
      throw ParseFailure();
    }
    list.push_back(argument);
  });
  if (!is_whole) list = {{.value = make_expr(start, Invalid())}};
  return arena_.list(list);
}

}  // namespace nexa::ast
