#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "value/objects.h"

// The whole meaning of each operator. The VM has fast paths for the common cases, and comes here for the
// rest. Each raises what the language says.
namespace nexa {

// As `type()` gives it: `int`, `str`, `dict`, `Result`, a struct's name.
std::string_view type_name(const Value& value);

bool is_true(const Value& value);
// Structural, and never fails.
bool equal(const Value& left, const Value& right);
// As containers compare their items: the same, but NaN equals NaN.
bool equal_items(const Value& left, const Value& right);
// Unordered if a NaN decides. `symbol` is the operator to name in a TypeError.
std::partial_ordering compare(const Value& left, const Value& right, std::string_view symbol = "<");
bool contains(const Value& container, const Value& item);

// Grows `left` in place if nothing shares it. Leaves it unchanged if it raises.
void add_to(Value& left, const Value& right);
Value subtract(const Value& left, const Value& right);
Value multiply(const Value& left, const Value& right);
Value divide(const Value& left, const Value& right);
// Also `str % values`.
Value modulo(const Value& left, const Value& right);
Value negate(const Value& operand);

// Of a string, list, tuple or map.
Value get_index(const Value& container, const Value& index);
// The same in two steps, for a caller that would not pay for an exception when the key or index is absent.
std::optional<Value> try_get_index(const Value& container, const Value& index);
Value absence_error(const Value& container, const Value& index);
// Where an index leads among `size` items, a negative one counting from the end. Raises an IndexError.
std::size_t resolve_index(const Value& index, std::size_t size, std::string_view container_name);
// A bound that was left out is null.
Value get_slice(const Value& container, const Value& start, const Value& stop, const Value& step);
// Of a list or map.
void set_index(Value& container, const Value& index, Value item);

// What a `for` loop walks, as a list or tuple: items, characters or keys. Anything else is a TypeError.
Value to_sequence(const Value& iterable);

// Of any number.
double to_double(const Value& number);
// Digits in that base, with no sign, prefix or separator.
Value parse_integer(std::string_view digits, int base = 10);

}  // namespace nexa
