#pragma once

#include <vector>

#include "syntax/syntax_errors.h"
#include "syntax/token.h"

namespace nexa {

// About 300,000 lines. It bounds the memory that a program's trees can take.
inline constexpr std::size_t max_tokens = 4'000'000;

// A `#{...}` in a string. The parser decides whether its tokens are an expression or plain text.
struct Hole {
  Span span;
  // They close with an End.
  std::vector<Token> tokens;
};

struct Tokens {
  enum class State : std::uint8_t {
    Sound,
    // A quote or bracket was missing and its place was guessed, so the tree may not be what was meant.
    Repaired,
    // The file was refused as a whole, and has no tokens.
    Refused,
  };

  State state = State::Sound;
  // They close with an End, and their brackets are paired.
  std::vector<Token> tokens;
  std::vector<std::vector<Hole>> holes;
  std::vector<Span> comments;
  // Those in holes included.
  std::size_t count = 0;
};

// Reads the file of `errors`. `earlier_tokens` counts those of the program's other files.
Tokens tokenize(SyntaxErrors& errors, std::size_t earlier_tokens = 0);

}  // namespace nexa
