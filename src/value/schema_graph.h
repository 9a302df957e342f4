#pragma once

#include <cstddef>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "value/objects.h"
#include "value/regex.h"

// A JSON Schema with its keywords read and its references followed.
namespace nexa::schema {

struct Range {
  std::size_t least = 0;
  std::size_t most = std::numeric_limits<std::size_t>::max();
};

struct Pattern {
  Value source;
  Regex regex;
};

// One schema or subschema. A keyword that it lacks is null, empty or unset.
struct Node {
  // The schema `false`.
  bool refuses_all = false;
  // As JSON Schema names them.
  std::vector<std::string> types;
  // A list for each of `enum` and `const`.
  std::vector<Value> choices;

  Value minimum, maximum, exclusive_minimum, exclusive_maximum, multiple_of;

  Range length;
  std::optional<Pattern> pattern;

  Range item_count;
  std::vector<const Node*> prefix_items;
  const Node* items = nullptr;
  const Node* contains = nullptr;
  Range contains_count{.least = 1};
  bool unique_items = false;
  const Node* unevaluated_items = nullptr;

  Range property_count;
  std::vector<Value> required;
  // From each name to its position in `property_schemas`.
  Map properties;
  std::vector<const Node*> property_schemas;
  std::vector<std::pair<Pattern, const Node*>> pattern_properties;
  const Node* additional_properties = nullptr;
  const Node* property_names = nullptr;
  std::vector<std::pair<Value, std::vector<Value>>> dependent_required;
  const Node* unevaluated_properties = nullptr;

  // These apply to the value itself. The target of `$ref` is among `all_of`.
  std::vector<const Node*> all_of, any_of, one_of;
  std::vector<std::pair<Value, const Node*>> dependent_schemas;
  const Node* negation = nullptr;
  const Node* condition = nullptr;
  const Node* consequence = nullptr;
  const Node* alternative = nullptr;
};

struct Graph {
  // The root is first.
  std::deque<Node> nodes;
  // Whether any node has an `unevaluated` keyword, which makes validation keep track of what it has seen.
  bool tracks_evaluation = false;
};

Graph compile(const Value& document);

}  // namespace nexa::schema
