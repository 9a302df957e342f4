#pragma once

#include <optional>
#include <string_view>

#include "open/source/lexer.h"
#include "open/source/tree.h"
#include "value/objects.h"

namespace nexa::open {

// Thrown once a syntax error has been reported. Whoever catches it skips to where parsing can go on.
struct Derailed {};

// Reads the smallest parts of the grammar.
class TokenReader {
 public:
  TokenReader(const SourceFile& file, Findings& findings);

  const Token& token() const { return token_; }
  Token ahead(int distance) const;
  // From the start of `first` to the end of the token that was taken last.
  Span since(Span first) const { return first.to(previous_); }

  Token take();
  bool accept(std::string_view spelling);
  // Each of these derails at any other token.
  void expect(std::string_view spelling);
  tree::Word name(std::string_view what);
  tree::Word dotted_name(std::string_view what);
  // Both give nothing for a literal that JSON lacks.
  std::optional<tree::Word> string();
  // Canonical text.
  std::optional<tree::Word> json();

  void report_unexpected(std::string_view expected);
  [[noreturn]] void derail(std::string_view expected);

 private:
  void advance();
  std::optional<Value> literal(const Token& token);
  Value json_value(int depth, bool& is_valid);

  Lexer lexer_;
  Findings& findings_;
  Token token_;
  Span previous_;
  // Each token is complained of once.
  std::uint32_t last_complaint_ = 0;
};

}  // namespace nexa::open
