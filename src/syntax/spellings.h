#pragma once

#include <string_view>

#include "syntax/token.h"

// How tokens are spelt, here and in the languages that people come from.
namespace nexa {

// A reserved word's kind, or Name.
TokenKind word_kind(std::string_view word);

struct Punctuator {
  std::string_view text;
  TokenKind kind{};
  // Set for another language's operator, which is an error and then read as `kind`.
  std::string_view advice;
};

// The longest that `text` starts with, or null.
const Punctuator* match_punctuator(std::string_view text);

// What to write instead of a word that means something in another language. Empty if there is no advice.
std::string_view advice_for_word(std::string_view word);

}  // namespace nexa
