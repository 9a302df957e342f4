#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "support/source.h"

// Indentation, blank lines and the places of comments. It knows no grammar, and serves both languages.
namespace nexa::format {

// A token, with how it is to be placed.
struct Piece {
  enum class Bracket : std::uint8_t {
    None,
    Opens,
    // Parentheses around an operand, in which operators line up with what they join.
    OpensGroup,
    Closes,
  };
  // What it is if it starts a line.
  enum class Start : std::uint8_t {
    Item,
    Continuation,
    // A continuation, except in a group.
    Operation,
    // Such as `else`, which stands under the brace before it.
    Sequel,
  };

  Span span;
  Bracket bracket = Bracket::None;
  Start start = Start::Item;
  // Whether a space parts it from a token before it in the line.
  bool is_spaced = true;
  // For the brace of a body: the first piece of the construct, whose line decides its indentation.
  std::optional<std::size_t> owner;
};

// The brackets must be paired, and only white space and comments may lie between the pieces.
std::string lay_out(const SourceFile& file, std::span<const Piece> pieces);

}  // namespace nexa::format
