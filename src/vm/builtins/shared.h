#pragma once

#include <cstddef>
#include <string_view>

#include "support/unicode.h"
#include "vm/builtin.h"

// What more than one file of builtins needs.
namespace nexa::vm::builtins {

// An integer as a size: 0 if it is negative.
std::size_t to_count(const Value& integer);

// A bound among `size` items, as a slice takes it: from the end if negative, and never outside.
std::size_t clamp_bound(const Value& bound, std::size_t size, std::size_t if_null);

// Without white space at either end.
std::string_view strip_space(std::string_view text);

Value make_pair(Value first, Value second);

Routine<Value> call_with(Fiber& fiber, const Value& function, const Value& argument);
// Each gives a list. For `keep_each`, a null function keeps the items that are true.
Routine<Value> map_each(Fiber& fiber, Value function, Value sequence);
Routine<Value> keep_each(Fiber& fiber, Value function, Value sequence);

// The code point that ends at `offset`, which is moved to its start.
char32_t previous_code_point(std::string_view text, std::size_t& offset);

template <class Test>
std::string_view strip_front(std::string_view text, const Test& is_unwanted) {
  for (std::size_t size = 0; !text.empty() && is_unwanted(next_code_point(text, size)); size = 0)
    text.remove_prefix(size);
  return text;
}

template <class Test>
std::string_view strip_back(std::string_view text, const Test& is_unwanted) {
  for (std::size_t size = text.size(); size > 0 && is_unwanted(previous_code_point(text, size));)
    text = text.substr(0, size);
  return text;
}

}  // namespace nexa::vm::builtins
