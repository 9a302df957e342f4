#include "syntax/parser.h"

#include "syntax/spellings.h"

namespace nexa {

std::vector<ast::Text> outline(const Tokens& tokens, SyntaxErrors& errors, ParseContext& context) {
  return ast::Parser(tokens, errors, context).outline();
}

ast::File parse(const Tokens& tokens, SyntaxErrors& errors, ParseContext& context) {
  return ast::Parser(tokens, errors, context).file();
}

}  // namespace nexa

namespace nexa::ast {

const Token& Parser::peek(std::size_t ahead) const {
  const Token* token = at_;
  for (; ahead > 0 && token->kind != Kind::End; --ahead) ++token;
  return *token;
}

const Token& Parser::after(const Token& token) {
  const std::size_t steps = token.kind == Kind::End ? 0 : 1 + (token.is_opener() ? token.link : 0);
  return *(&token + steps);
}

std::string_view Parser::text(const Token& token) const {
  const SourceFile& file = errors_.file();
  return {file.text.data() + (token.span.begin - file.base), token.span.size()};
}

bool Parser::used_as_name() const {
  const Token& next = peek();
  return next.is_assignment() || next.kind == Kind::Dot || next.kind == Kind::Colon;
}

bool Parser::starts_expression(const Token& token) {
  return token.kind == Kind::Name || token.is_literal() || token.is_opener() || token.kind == Kind::If ||
         token.kind == Kind::Not || token.kind == Kind::Bang || token.kind == Kind::Minus ||
         token.kind == Kind::Error;
}

const Token& Parser::advance() {
  return at(Kind::End) ? *at_ : *at_++;
}

bool Parser::accept(Kind kind) {
  if (!at(kind)) return false;
  advance();
  return true;
}

bool Parser::accept_keyword(std::string_view word) {
  return at_keyword(word) && accept(Kind::Name);
}

void Parser::expect(Kind kind, std::string_view spelling) {
  if (!accept(kind)) fail_expecting(spelling);
}

void Parser::expect_keyword(std::string_view word) {
  if (!is_name(*at_, word)) fail_expecting(fmt::format("`{}`", word));
  advance();
}

bool Parser::accept_arrow(Kind arrow) {
  if (!at(Kind::Arrow) && !at(Kind::FatArrow)) return false;
  if (!at(arrow)) {
    const std::string_view wanted = arrow == Kind::Arrow ? "->" : "=>";
    report(Code::ForeignSyntax, at_->span, fmt::format("expected `{}`, found `{}`", wanted, text(*at_)))
        .help("`->` comes before a return type, and `=>` before a value")
        .replacement = wanted;
  }
  advance();
  return true;
}

Name Parser::take_name() {
  const Token& token = advance();
  return make_name(text(token), token.span);
}

Name Parser::name(std::string_view expected) {
  if (!at(Kind::Name)) fail_expecting(expected);
  return take_name();
}

Name Parser::word(std::string_view expected) {
  if (!at_->is_word()) fail_expecting(expected);
  return take_name();
}

Diagnostic& Parser::report(Code code, Span span, std::string message) {
  if (mode_.in_hole) throw ParseFailure();
  return errors_.report(code, span, std::move(message));
}

void Parser::report_foreign_word() {
  report(Code::ForeignSyntax, at_->span, fmt::format("Nexa has no `{}`", text(*at_)))
      .help(std::string(advice_for_word(text(*at_))));
}

void Parser::fail_expecting(std::string_view expected) {
  const bool is_reported = at(Kind::Error) || (at_->is_closer() && at_->span.size() == 0);
  if (is_reported || mode_.in_hole) throw ParseFailure();

  std::string found = fmt::format("`{}`", text(*at_).substr(0, 40));
  if (at_->is_string()) found = "a string";
  if (at(Kind::End)) found = "the end of the file";
  // What is missing at the end of a line is marked there, not on the line that follows.
  Span span = at_->span;
  if ((at_->starts_line || at(Kind::End)) && at_ != tokens_.tokens.data()) {
    const Token& before = at_[-1];
    const bool is_unfinished = expected != "a statement" && !before.is_opener() &&
                               before.kind != Kind::Comma && before.kind != Kind::Semicolon;
    if (is_unfinished) span = {before.span.end, before.span.end};
  }
  report(Code::UnexpectedToken, span, fmt::format("expected {}, found {}", expected, found))
      .help(advice_at_failure(expected));
  throw ParseFailure();
}

std::string Parser::advice_at_failure(std::string_view expected) const {
  constexpr std::string_view choice = "choose between values with `if condition { a } else { b }`";
  const auto earlier_in_line = [&](Kind kind) {
    constexpr std::ptrdiff_t max_lookback = 64;
    const Token* token = at_;
    const Token* const first = tokens_.tokens.data();
    while (token != first && token->kind != kind && !token->starts_line && at_ - token < max_lookback)
      --token;
    return token != at_ && token->kind == kind;
  };
  const bool wants_block = expected == "`{`";
  const Kind kind = at_->kind;
  const std::string_view previous = at_ == tokens_.tokens.data() ? "" : text(at_[-1]);
  if (previous == "catch" && wants_block) return "write `catch (e) { ... }` or `catch (e: Kind) { ... }`";
  if (previous == "case") return "an arm is `pattern => result`, without `case`";
  if (previous == "mut") return "every variable can change, so leave `mut` out";
  if (kind == Kind::Colon && wants_block) return "a block stands between `{` and `}`";
  if (kind == Kind::Assign && wants_block) return "to compare, write `==`";
  if (kind == Kind::Colon && earlier_in_line(Kind::Question)) return std::string(choice);
  if (kind == Kind::Else && wants_block) return std::string(choice);
  if (expected.starts_with("`,`")) {
    if (kind == Kind::If) return std::string(choice);
    if (kind == Kind::For) return "Nexa has no comprehensions; write `items.map(fn(x) => ...)` or a loop";
    if (starts_expression(*at_) && earlier_in_line(Kind::Question)) return std::string(choice);
    if (kind == Kind::Assign && earlier_in_line(Kind::For)) return "count with `for i in range(n) { ... }`";
  }
  if (kind == Kind::FatArrow) return "write a lambda as `fn(x) => x + 1`";
  if (kind == Kind::DotDot) return "for a range of numbers, write `range(start, stop)`";
  if (kind == Kind::Bar) return "write `or` for logic, or `|>` to pass a value to a function";
  if (at_->is_word() && kind != Kind::Name && expected.ends_with("name")) {
    return fmt::format("`{}` is a reserved word", text(*at_));
  }
  return {};
}

void Parser::deepen() {
  if (++mode_.depth <= max_nesting) return;
  report(Code::LimitExceeded, at_->span, fmt::format("this nests more than {} deep", max_nesting));
  throw ParseFailure();
}

void Parser::enter(Kind opener) {
  if (!at(opener)) {
    if (opener == Kind::LeftBrace) fail_expecting("`{`");
    fail_expecting(opener == Kind::LeftParen ? "`(`" : "`[`");
  }
  deepen();
  advance();
  mode_.in_brackets = opener != Kind::LeftBrace;
  mode_.in_head = false;
  mode_.in_index = false;
}

void Parser::note_skipped(const Token* first) {
  for (const Token* token = first; token < at_; ++token) {
    if (token->kind == Kind::Name) context_.skipped_names.insert(text(*token));
  }
}

// Goes to the next line or `;` that is after the failure and outside any bracket that the item opened.
void Parser::skip_item(const Token* first, const Token* end) {
  const Token* failure = at_;
  const auto starts_item = [&] {
    const bool continues = at(Kind::Else) || at(Kind::Finally) || at(Kind::LeftBrace) ||
                           at_keyword("catch") || at_keyword("catch_correction") ||
                           (at_->kind > Kind::Semicolon && !at(Kind::At));
    return at_ >= failure && (at(Kind::Semicolon) || (at_->starts_line && !continues));
  };
  at_ = &after(*first);
  while (at_ < end && !starts_item()) at_ = &after(*at_);
  if (errors_.overwhelmed()) at_ = end;
  half_closed_ = false;
  note_skipped(first);
}

}  // namespace nexa::ast
