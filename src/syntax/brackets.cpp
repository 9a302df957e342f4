#include "syntax/brackets.h"

#include <algorithm>
#include <array>

#include "syntax/ast.h"

namespace nexa {
namespace {

constexpr std::string_view openers = "([{";
constexpr std::string_view closers = ")]}";

// An index into `openers` and `closers`.
std::size_t shape_of(const Token& bracket) {
  return (static_cast<std::size_t>(bracket.kind) - static_cast<std::size_t>(TokenKind::LeftParen)) / 2;
}

TokenKind closer_of(std::size_t shape) {
  return static_cast<TokenKind>(static_cast<std::size_t>(TokenKind::RightParen) + (2 * shape));
}

class BracketRepair {
 public:
  BracketRepair(const Tokens& file, SyntaxErrors& errors) : file_(file), errors_(errors) {
    for (const Token& token : file.tokens) {
      if (token.is_opener()) ++surplus_.at(shape_of(token));
      if (token.is_closer()) --surplus_.at(shape_of(token));
    }
  }

  std::optional<std::vector<Token>> run() {
    for (const Token& token : file_.tokens) {
      if (token.starts_line && token.kind != TokenKind::End) start_line(token);
      if (token.is_closer()) {
        close(token);
        continue;
      }
      while (token.kind == TokenKind::End && !open_.empty()) abandon(token);
      if (token.is_opener()) open_.push_back({token.span, shape_of(token), indent_});
      if (open_.size() > ast::max_nesting) {
        errors_.report(Code::LimitExceeded, token.span,
                       fmt::format("brackets nest more than {} deep", ast::max_nesting));
        return std::nullopt;
      }
      repaired_.push_back(token);
    }
    return std::move(repaired_);
  }

 private:
  struct Open {
    Span span;
    std::size_t shape = 0;
    std::uint32_t indent = 0;
    // Its content is not indented, so indentation says nothing about its end.
    bool is_flat = false;
  };

  void start_line(const Token& token) {
    indent_ = token.span.begin - errors_.line_start(token.span);
    if (!open_.empty() && repaired_.back().span == open_.back().span) {
      open_.back().is_flat = indent_ == open_.back().indent;
    }
    while (!open_.empty() && has_ended_before(open_.back(), token)) abandon(token);
  }

  bool has_ended_before(const Open& open, const Token& token) const {
    if (surplus_.at(open.shape) <= 0) return false;
    if (indent_ != open.indent) return indent_ < open.indent;
    return !open.is_flat && !token.is_closer();
  }

  void close(Token token) {
    const std::size_t shape = shape_of(token);
    const auto partner = std::ranges::find(open_.rbegin(), open_.rend(), shape, &Open::shape);
    const bool is_spare = surplus_.at(shape) < 0 || partner == open_.rend();
    if (partner != open_.rbegin() || open_.empty()) {
      if (!is_spare) {
        while (open_.back().shape != shape) abandon(token);
      } else if (!open_.empty() && surplus_.at(open_.back().shape) > 0) {
        token.kind = replace(token);
      } else {
        return drop(token);
      }
    }
    open_.pop_back();
    repaired_.push_back(token);
  }

  TokenKind replace(const Token& token) {
    const Open& open = open_.back();
    errors_
        .report(Code::UnclosedDelimiter, token.span,
                fmt::format("expected `{}`, found `{}`", closers[open.shape], closers[shape_of(token)]))
        .also(open.span, fmt::format("to close this `{}`", openers[open.shape]));
    --surplus_.at(open.shape);
    ++surplus_.at(shape_of(token));
    return closer_of(open.shape);
  }

  void drop(const Token& token) {
    const std::size_t shape = shape_of(token);
    errors_.report(Code::UnclosedDelimiter, token.span,
                   fmt::format("this `{}` has no `{}` to close", closers[shape], openers[shape]));
    ++surplus_.at(shape);
  }

  void abandon(const Token& next) {
    const Open open = open_.back();
    open_.pop_back();
    --surplus_.at(open.shape);
    const Span gap{repaired_.back().span.end, repaired_.back().span.end};
    repaired_.push_back({.kind = closer_of(open.shape), .span = gap});

    Diagnostic& diagnostic = errors_
                                 .report(Code::UnclosedDelimiter, open.span,
                                         fmt::format("this `{}` is never closed", openers[open.shape]))
                                 .also(gap, fmt::format("expected `{}` after this", closers[open.shape]));
    if (is_hidden_by_comment(gap, next, closers[open.shape])) {
      diagnostic.help("`//` starts a comment; for whole-number division, write `divmod(a, b)[0]`");
    }
  }

  bool is_hidden_by_comment(Span gap, const Token& next, char closer) const {
    const auto comment = std::ranges::lower_bound(file_.comments, gap.end, {}, &Span::begin);
    if (comment == file_.comments.end() || comment->begin > next.span.begin) return false;
    const std::string_view text = errors_.file().text;
    return errors_.line_start(*comment) == errors_.line_start(gap) &&
           text.substr(comment->begin - errors_.file().base, comment->size()).find(closer) !=
               std::string_view::npos;
  }

  const Tokens& file_;
  SyntaxErrors& errors_;
  // For each shape, how many more opening brackets than closing ones are not yet accounted for.
  std::array<std::int64_t, 3> surplus_{};
  std::vector<Open> open_;
  std::vector<Token> repaired_;
  std::uint32_t indent_ = 0;
};

}  // namespace

bool pair_brackets(std::vector<Token>& tokens) {
  std::vector<Token*> open;
  for (Token& token : tokens) {
    if (token.is_opener()) {
      if (open.size() == ast::max_nesting) return false;
      open.push_back(&token);
    } else if (token.is_closer()) {
      if (open.empty() || shape_of(*open.back()) != shape_of(token)) return false;
      open.back()->link = static_cast<std::uint32_t>(&token - open.back());
      open.pop_back();
    }
  }
  return open.empty();
}

bool repair_brackets(Tokens& file, SyntaxErrors& errors) {
  auto repaired = BracketRepair(file, errors).run();
  if (!repaired) return false;
  file.tokens = std::move(*repaired);
  return pair_brackets(file.tokens);
}

}  // namespace nexa
