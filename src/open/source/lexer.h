#pragma once

#include <cstdint>
#include <string_view>

#include "support/source.h"

namespace nexa::open {

struct Token {
  enum class Kind : std::uint8_t {
    Name,
    // With its quotes, and perhaps with escapes that JSON lacks.
    String,
    RawString,
    // Anything that starts like one.
    Number,
    // `->`, or any one character.
    Mark,
    UnclosedString,
    // One that starts with `#` or `/*`, which only ordinary programs know.
    ForeignComment,
    End,
  };

  Kind kind = Kind::End;
  std::string_view text;
  Span span;

  bool is(std::string_view spelling) const { return text == spelling; }
  bool is_string() const { return kind == Kind::String || kind == Kind::RawString; }
};

// Refuses nothing: the parser says what is wrong with a token. A copy reads on from the same place.
class Lexer {
 public:
  // `base` is the offset of the text's first byte in spans.
  Lexer(std::string_view text, std::uint32_t base);

  Token next();

 private:
  void skip_space();
  Token::Kind scan();
  Token::Kind scan_string();
  void skip_past(std::string_view closer);
  void skip_line();

  std::string_view text_;
  std::uint32_t base_;
  std::size_t offset_ = 0;
};

}  // namespace nexa::open
