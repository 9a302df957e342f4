#pragma once

#include <cstdint>

#include "support/source.h"

namespace nexa {

// clang-format off
enum class TokenKind : std::uint8_t {
  End,
  // Text that the lexer has already reported.
  Error,
  Int, Float,
  String,
  // `"""..."""` and `r"..."`.
  VerbatimString,
  // Contextual keywords are names too.
  Name,
  // The reserved words. With Name before them, they are the words.
  True, False, Null, If, Else, While, For, In, Is, And, Or, Not, Break, Continue, Return, Try, Finally, Assert,
  // Each closing bracket follows its opening one.
  LeftParen, RightParen, LeftBracket, RightBracket, LeftBrace, RightBrace,
  Comma, Semicolon, Colon, ColonColon, Dot, DotDot, At, Arrow, FatArrow, Question, Bang, Bar,
  Plus, Minus, Star, Slash, Percent,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  AmpAmp, BarBar, Coalesce, Pipe, Send, FanOut, Merge,
  Assign, PlusAssign, MinusAssign, StarAssign, SlashAssign, PercentAssign,
};
// clang-format on

struct Token {
  TokenKind kind = TokenKind::End;
  bool starts_line = false;
  // For an opening bracket, how many tokens ahead its partner is. For a String, one more than the index of
  // its holes, or 0 if it has none.
  std::uint32_t link = 0;
  // Empty for a closing bracket that was missing from the text.
  Span span;

  bool is_word() const { return kind >= TokenKind::Name && kind <= TokenKind::Assert; }
  bool is_string() const { return kind == TokenKind::String || kind == TokenKind::VerbatimString; }
  bool is_literal() const {
    return (kind >= TokenKind::Int && kind <= TokenKind::VerbatimString) ||
           (kind >= TokenKind::True && kind <= TokenKind::Null);
  }
  bool is_assignment() const { return kind >= TokenKind::Assign; }
  bool is_opener() const {
    return kind == TokenKind::LeftParen || kind == TokenKind::LeftBracket || kind == TokenKind::LeftBrace;
  }
  bool is_closer() const {
    return kind == TokenKind::RightParen || kind == TokenKind::RightBracket || kind == TokenKind::RightBrace;
  }
};

inline bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

inline bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' || is_digit(byte);
}

}  // namespace nexa
