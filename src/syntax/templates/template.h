#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/diagnostic_codes.h"
#include "syntax/templates/filters.h"

// A template is parsed into a flat list of steps with jumps, so that nothing recurses over its nesting and
// rendering can stop to load a partial.
namespace nexa::templates {

// Bytes of the template's text.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// What `@index` and the like say of the innermost loop.
enum class LoopFact : std::uint8_t { None, Index, Index1, First, Last, Length, Even, Odd };

struct Path {
  // Empty only where a path was left out.
  std::vector<std::string> parts;
  // Of the first part.
  Range root;
  LoopFact fact = LoopFact::None;
  // No loop of this template provides it, so it comes from the data, or from the template that includes this.
  bool is_free = true;
};

enum class Comparison : std::uint8_t { None, Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

struct Text {
  std::string text;
};
struct Show {
  Path path;
  std::vector<FilterCall> filters;
  bool escapes = true;
};
// Goes to `otherwise` unless the condition holds.
struct Test {
  Path path;
  Comparison comparison = Comparison::None;
  Literal literal;
  std::size_t otherwise = 0;
};
struct Jump {
  std::size_t target = 0;
};
// Goes to `if_empty` unless the path leads to a list with items.
struct BeginLoop {
  std::string variable;
  Path path;
  std::size_t if_empty = 0;
};
// Goes back to `body` if the innermost loop has another item.
struct NextItem {
  std::size_t body = 0;
};
struct Partial {
  std::string name;
  Path overlay;
};
using Step = std::variant<Text, Show, Test, Jump, BeginLoop, NextItem, Partial>;

struct Template {
  std::vector<Step> steps;

  // In the order of the text.
  std::vector<const Path*> free_paths() const;
  bool has_partials() const;
};

struct Mistake {
  Code code{};
  Range range;
  std::string message;
};

// The text is valid UTF-8. Gives the first mistake, if there is one.
std::variant<Template, Mistake> parse_template(std::string_view text);

}  // namespace nexa::templates
