#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "format/parsed_file.h"

namespace nexa::format {

// What only the tree can say of a token.
struct Role {
  enum class Use : std::uint8_t {
    Plain,
    // The `-` of `-x`.
    Prefix,
    // `otherwise`, `fallback`, and the colon of `x ?? A : B`.
    Infix,
    // The bracket of a call, an index or a type's arguments.
    Suffix,
    Slice,
    // The braces of a map, or of a pattern for one.
    Map,
    // Around a type's arguments.
    AngleOpen,
    AngleClose,
  };

  Use use = Use::Plain;
  // It is in a statement or header, outside all of its brackets, and does not start it.
  bool continues = false;
  // See Piece::owner.
  std::optional<std::size_t> owner;
};

// One for each token.
std::vector<Role> find_roles(const ParsedFile& parsed);

}  // namespace nexa::format
