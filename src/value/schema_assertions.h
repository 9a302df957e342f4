#pragma once

#include <string>
#include <vector>

#include "value/schema_graph.h"

// The keywords that judge a value by itself, with no subschema.
namespace nexa::schema {

// A struct as a map, and `Some(v)` or `Ok(v)` as `v`, which is how JSON has them.
Value as_json(const Value& value);

bool has_any_type(const Value& value, const std::vector<std::string>& types);
// `expected a string or null, got the number 3`
std::string describe_wrong_type(const Value& value, const std::vector<std::string>& types);

// `expected at least 2 items, got 1`, or empty if the count is within the range.
std::string check_count(std::size_t count, const Range& range, std::string_view noun);

// What is wrong with a value that has one of the node's types, without its place.
std::vector<std::string> check_assertions(const Node& node, const Value& value);

}  // namespace nexa::schema
