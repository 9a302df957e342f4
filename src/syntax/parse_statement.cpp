#include "syntax/parser.h"

namespace nexa::ast {
namespace {

BinaryOp arithmetic_of(TokenKind assignment) {
  switch (assignment) {
    case TokenKind::MinusAssign: return BinaryOp::Subtract;
    case TokenKind::StarAssign: return BinaryOp::Multiply;
    case TokenKind::SlashAssign: return BinaryOp::Divide;
    case TokenKind::PercentAssign: return BinaryOp::Remainder;
    default: return BinaryOp::Add;
  }
}

}  // namespace

Block Parser::block() {
  const Span start = at_->span;
  std::vector<const Stmt*> statements;
  braces([&] {
    // It stays in the place of a statement that fails.
    statements.push_back(nullptr);
    statements.back() = statement();
  });
  for (const Stmt*& each : statements) {
    if (each == nullptr) each = make_stmt(start, Invalid());
  }
  return {since(start), arena_.list(statements)};
}

Block Parser::body() {
  return at(Kind::LeftBrace) && !at_map() ? block() : lone_statement();
}

Block Parser::lone_statement() {
  const ModeChange change(mode_);
  deepen();
  return wrap(statement());
}

Block Parser::wrap(const Stmt* statement) {
  return {statement->span, {arena_.make(statement), 1}};
}

Block Parser::wrap(const Expr* value) {
  return wrap(make_stmt(value->span, ExprStmt{value}));
}

const Stmt* Parser::statement() {
  const Span start = at_->span;
  if (at(Kind::Name)) {
    const Stmt* construct = keyword_statement();
    return construct != nullptr ? construct : expression_statement();
  }
  if (accept(Kind::While)) {
    const Expr* condition = head();
    return make_stmt(start, While{condition, block()});
  }
  if (at(Kind::For)) return for_loop();
  if (at(Kind::Try)) return try_statement();
  if (at(Kind::Assert)) return assertion();
  if (accept(Kind::Break)) return make_stmt(start, Break());
  if (accept(Kind::Continue)) return make_stmt(start, Continue());
  if (accept(Kind::Return)) return make_stmt(start, Return{operand_on_same_line()});
  if (!starts_expression(*at_)) fail_expecting("a statement");
  return expression_statement();
}

// Null if the name at hand starts no statement of its own.
const Stmt* Parser::keyword_statement() {
  const Span start = at_->span;
  if (at_clause()) return make_stmt(start, clause());
  if (used_as_name()) return nullptr;
  if (at_function()) return make_stmt(start, NestedFunction{function()});

  const std::string_view word = text(*at_);
  const Token& next = peek();
  if (word == "throw" || word == "raise") {
    advance();
    return make_stmt(start, Throw{operand_on_same_line()});
  }
  if (word == "loop" && next.kind == Kind::LeftBrace) {
    advance();
    const Block repeated = block();
    return make_stmt(start, Loop{repeated, accept_keyword("until") ? head() : nullptr});
  }
  if (!starts_expression(next) && !next.is_word()) return nullptr;
  if (word == "let") return let();
  if (word == "print" && continues_with_expression(next) && next.kind != Kind::LeftParen) return print();
  if (word == "defer" || word == "errdefer") return defer();
  if (word == "verify" && starts_expression(next)) return assertion();
  if (word == "restore" && next.kind == Kind::LeftParen) return restore();
  if (word == "try_agent") return try_statement();
  if (word == "semantic_if" && next.is_string()) return semantic_if();
  const Stmt* harness = harness_statement();
  return harness != nullptr ? harness : foreign_statement();
}

const Stmt* Parser::harness_statement() {
  const Span start = at_->span;
  const std::string_view word = text(*at_);
  const Token& next = peek();
  if (word == "reflect" && starts_expression(next)) {
    advance();
    return make_stmt(start, Reflect{expression()});
  }
  if (word == "pass" && continues_with_expression(next)) {
    advance();
    const Expr* message = expression();
    expect_keyword("to");
    return make_stmt(start, Pass{message, expression()});
  }
  const bool opens_block = next.kind == Kind::LeftBrace;
  if ((word == "autoloop" || word == "with_context") && (opens_block || peek(2).kind == Kind::Colon)) {
    advance();
    const Arguments options = header_options();
    if (word == "autoloop") return make_stmt(start, Autoloop{options, block()});
    return make_stmt(start, WithContext{options, block()});
  }
  if (!opens_block && (next.kind != Kind::LeftParen || after(next).kind != Kind::LeftBrace)) return nullptr;
  if (accept_keyword("context_policy")) return make_stmt(start, ContextPolicy{properties()});
  if (accept_keyword("unharnessed")) {
    const Arguments reason = opens_block ? Arguments() : arguments();
    return make_stmt(start, Unharnessed{reason, block()});
  }
  if (word == "before_step") return hook(HookKind::BeforeStep);
  if (word == "after_step") return hook(HookKind::AfterStep);
  if (word == "on_error") return hook(HookKind::OnError);
  if (word == "before_tool") return hook(HookKind::BeforeTool);
  if (word == "after_tool") return hook(HookKind::AfterTool);
  return nullptr;
}

// A name with another right behind it would be two statements. These pairs are never meant so.
const Stmt* Parser::foreign_statement() {
  const std::string_view word = text(*at_);
  const Token& next = peek();
  if (next.starts_line) return nullptr;
  if ((word == "var" || word == "const") && next.kind == Kind::Name) {
    report_foreign_word();
    return let();
  }
  if (word == "from" && is_name(peek(2), "import")) at_ += 2;
  const bool leads_name =
      word == "import" || word == "from" || word == "class" || word == "async" || word == "elif";
  const bool leads_block =
      word == "switch" && (next.kind == Kind::Name || after(next).kind == Kind::LeftBrace);
  if (leads_block || (leads_name && (next.kind == Kind::Name || next.is_string()))) {
    report_foreign_word();
    throw ParseFailure();
  }
  for (const std::string_view keyword : {"agent", "tool", "struct", "enum", "protocol", "trait", "impl"}) {
    if (!at_declaration(keyword)) continue;
    report(Code::UnexpectedToken, at_->span,
           fmt::format("`{}` is allowed only at the top level of a file", word));
    throw ParseFailure();
  }
  return nullptr;
}

const Stmt* Parser::expression_statement() {
  const Span start = at_->span;
  const Expr* value = expression();
  if (!at_->is_assignment()) return make_stmt(start, ExprStmt{value});
  if (place_root(*value) == nullptr) {
    const bool is_sequence = value->as<TupleLiteral>() != nullptr || value->as<ListLiteral>() != nullptr;
    report(Code::InvalidAssignment, value->span, "only a variable, field or item can be assigned")
        .help(is_sequence ? "to take a value apart, start with `let`" : "to compare, write `==`");
    throw ParseFailure();
  }
  const Kind assignment = advance().kind;
  return make_stmt(start, Assign{value, expression(), assignment != Kind::Assign, arithmetic_of(assignment)});
}

const Stmt* Parser::let() {
  const Span start = advance().span;
  Let node{.pattern = pattern()};
  if (accept(Kind::Colon)) node.type = type();
  expect(Kind::Assign, "`=`");
  node.value = expression();
  return make_stmt(start, node);
}

const Stmt* Parser::print() {
  const Expr* callee = name_reference();
  const Argument* argument = arena_.make(Argument{.value = expression()});
  return make_stmt(callee->span, ExprStmt{make_expr(callee->span, Call{callee, {argument, 1}})});
}

const Stmt* Parser::for_loop() {
  const Span start = advance().span;
  if (peek().kind != Kind::In && peek().kind != Kind::Comma) accept_keyword("each");
  For node{.pattern = pattern()};
  if (accept(Kind::Comma)) node.index = name();
  expect(Kind::In, "`in`");
  node.items = head();
  node.body = block();
  return make_stmt(start, node);
}

const Stmt* Parser::try_statement() {
  Try node{.is_agent = !at(Kind::Try)};
  const Span start = advance().span;
  if (node.is_agent && at(Kind::LeftParen)) {
    std::vector<Argument> options;
    for (Argument option : arguments()) {
      if (option.name.empty()) option.name = make_name("attempts", option.value->span);
      options.push_back(option);
    }
    node.options = arena_.list(options);
    if (find_argument(node.options, "attempts") != nullptr) node.attempt = make_name("attempt", start);
  }
  node.body = block();

  std::vector<Catch> catches;
  while (at_keyword("catch") || at_keyword("catch_correction") || at_keyword("except")) {
    if (at_keyword("except")) report_foreign_word();
    Catch branch{.keyword = advance().span};
    if (at(Kind::LeftParen)) branch.binder = binder();
    branch.body = block();
    catches.push_back(branch);
  }
  node.catches = arena_.list(catches);
  if (accept(Kind::Finally)) node.finally = arena_.make(block());
  return make_stmt(start, node);
}

const Stmt* Parser::defer() {
  Defer node{.only_on_error = is_name(*at_, "errdefer")};
  const Span start = advance().span;
  if (node.only_on_error && at_binder()) node.binder = binder();
  node.body = node.binder.name.empty() ? body() : block();
  return make_stmt(start, node);
}

const Stmt* Parser::assertion() {
  Assert node{.is_verify = !at(Kind::Assert)};
  const Span start = advance().span;
  node.value = expression();
  if (accept_keyword("against")) {
    node.against = expression();
  } else if (node.is_verify && accept_keyword("satisfies")) {
    node.satisfies = type();
  } else if (!node.is_verify && at(Kind::Comma) && starts_expression(peek()) &&
             after(peek()).kind != Kind::FatArrow) {
    advance();
    node.message = expression();
  }
  return make_stmt(start, node);
}

const Stmt* Parser::restore() {
  const Span start = advance().span;
  const Arguments given = arguments();
  if (given.size() > 1) report(Code::WrongArguments, given[1].value->span, "`restore` takes one snapshot");
  Restore node{.snapshot = given.empty() ? nullptr : given.front().value};
  if (!at_->starts_line && accept(Kind::If)) node.condition = expression();
  return make_stmt(start, node);
}

const Stmt* Parser::semantic_if() {
  const Span start = advance().span;
  SemanticIf node{.condition = literal()};
  if (is_name(*at_, "fast_match")) {
    advance();
    accept(Kind::Colon);
    node.fast_match = arena_.make(verbatim_text());
  }
  expect_keyword("against");
  node.subject = head();
  node.body = block();
  if (accept(Kind::Else)) node.otherwise = arena_.make(at(Kind::LeftBrace) ? block() : lone_statement());
  return make_stmt(start, node);
}

const Stmt* Parser::hook(HookKind kind) {
  const Span start = advance().span;
  Hook node{.kind = kind, .scope = new_scope()};
  if (kind == HookKind::OnError && at(Kind::LeftParen) && at_->link == 1) {
    at_ += 2;
  } else if (kind > HookKind::OnError || (kind == HookKind::OnError && at(Kind::LeftParen))) {
    node.binder = binder();
  }
  node.body = block();
  return make_stmt(start, node);
}

const Expr* Parser::operand_on_same_line() {
  return continues_with_expression(*at_) ? expression() : nullptr;
}

Arguments Parser::header_options() {
  std::vector<Argument> options;
  while (at_->is_word()) {
    const Name option = take_name();
    expect(Kind::Colon, "`:`");
    options.push_back({option, head()});
    if (!accept(Kind::Comma)) accept(Kind::Semicolon);
  }
  return arena_.list(options);
}

bool Parser::at_binder() const {
  return at(Kind::LeftParen) && peek().kind == Kind::Name &&
         (at_->link == 2 || peek(2).kind == Kind::Colon) && after(*at_).kind == Kind::LeftBrace;
}

Binder Parser::binder() {
  expect(Kind::LeftParen, "`(`");
  const Name bound = name();
  std::vector<Name> kinds;
  for (Kind separator = Kind::Colon; accept(separator); separator = Kind::Bar)
    kinds.push_back(name("an error kind"));
  expect(Kind::RightParen, "`)`");
  return {bound, arena_.list(kinds)};
}

bool Parser::at_clause() const {
  if (!is_name(*at_, "requires") && !is_name(*at_, "ensures") && !is_name(*at_, "invariant")) return false;
  return peek().kind == Kind::Colon || starts_expression(peek());
}

Clause Parser::clause() {
  const std::string_view word = text(advance());
  ClauseKind kind = ClauseKind::Invariant;
  if (word == "requires") kind = ClauseKind::Requires;
  if (word == "ensures") kind = ClauseKind::Ensures;
  accept(Kind::Colon);
  return {kind, head()};
}

}  // namespace nexa::ast
