#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa {

// Keeps the order of keys, and integers exact. Bad JSON raises a JSONDecodeError with the line and column.
Value parse_json(std::string_view text);
std::optional<Value> try_parse_json(std::string_view text);

struct JsonStyle {
  std::string_view item_separator = ",";
  std::string_view key_separator = ":";
  // With it, each item has a line of its own.
  std::optional<std::string> indent;
  bool ascii_only = false;
  bool sort_keys = false;
  // Writes NaN and Infinity as Python does, instead of raising a ValueError.
  bool allow_nan = false;
};
inline const JsonStyle compact_json{};
inline const JsonStyle spaced_json{.item_separator = ", ", .key_separator = ": "};
// As Python's `indent`: a string, or a number of spaces.
JsonStyle indented_json(const Value& indent);

// A tuple is an array, a struct an object, `None` null, `Some(v)` and `Ok(v)` are `v`, and an error or enum
// value is its display. A function raises a TypeError.
std::string to_json(const Value& value, const JsonStyle& style = compact_json);
void append_json(std::string& out, const Value& value, const JsonStyle& style = compact_json);
void append_json_string(std::string& out, std::string_view text);

}  // namespace nexa
