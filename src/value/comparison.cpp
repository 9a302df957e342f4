#include <algorithm>
#include <cmath>
#include <set>

#include "value/integer.h"
#include "value/limits.h"
#include "value/meter.h"
#include "value/operators.h"
#include "value/search.h"

namespace nexa {
namespace {

// A comparison ends at the first difference, so a pair of containers that it meets again is equal.
// Without this, values that share their parts would take exponential time.
class SeenPairs {
 public:
  bool is_settled(const Value& left, const Value& right) {
    if (left.as_object() == right.as_object()) return true;
    if (++visits_ < unrecorded_visits || !(left.is_shared() || right.is_shared())) return false;
    return !pairs_.emplace(left.as_object(), right.as_object()).second;
  }

 private:
  static constexpr std::size_t unrecorded_visits = 4096;

  std::size_t visits_ = 0;
  std::set<std::pair<const Object*, const Object*>> pairs_;
};

bool holds_values(const Value& value) {
  return value.tag() >= Tag::List && value.tag() <= Tag::Some;
}

std::partial_ordering compare_numbers(const Value& left, const Value& right) {
  if (left.is(Tag::Float) && right.is(Tag::Float)) return left.as_float() <=> right.as_float();
  if (right.is(Tag::Float)) return integers::compare_with_float(left, right.as_float());
  if (left.is(Tag::Float)) return 0 <=> integers::compare_with_float(right, left.as_float());
  return integers::compare(left, right);
}

bool is_nan(const Value& value) {
  return value.is(Tag::Float) && std::isnan(value.as_float());
}

bool equal_leaves(const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) {
    return std::is_eq(compare_numbers(left, right)) || (is_nan(left) && is_nan(right));
  }
  if (left.tag() != right.tag()) return left.is_null() && right.is_null();
  if (left.is(Tag::String)) {
    if (left.text().size() != right.text().size()) return false;
    meter::spend_on_bytes(left.text().size());
    return left.text() == right.text();
  }
  if (left.is(Tag::Bool)) return left.as_bool() == right.as_bool();
  return !left.is_object() || left.as_object() == right.as_object();
}

// Recurses a little way, and puts off what lies deeper, so it needs little stack at any depth.
class Equality {
 public:
  bool decide(const Value& left, const Value& right) {
    if (!may_equal(left, right, 0)) return false;
    while (!postponed_.empty()) {
      const auto [next_left, next_right] = postponed_.back();
      postponed_.pop_back();
      if (!may_equal(*next_left, *next_right, 0)) return false;
    }
    return true;
  }

 private:
  static constexpr int deepest = 32;

  bool may_equal(const Value& left, const Value& right, int depth) {
    meter::spend(1);
    if (!holds_values(left) || left.tag() != right.tag()) return equal_leaves(left, right);
    if (depth == deepest) {
      postponed_.emplace_back(&left, &right);
      return true;
    }
    if (seen_.is_settled(left, right)) return true;
    switch (left.tag()) {
      case Tag::List:
      case Tag::Tuple: return all_may_equal(left.items(), right.items(), depth + 1);
      case Tag::Map: return maps_may_equal(left.as_map(), right.as_map(), depth + 1);
      case Tag::Struct:
      case Tag::Variant:
        return left.as_record().type == right.as_record().type &&
               all_may_equal(left.as_record().fields(), right.as_record().fields(), depth + 1);
      default: return may_equal(left.unboxed(), right.unboxed(), depth + 1);
    }
  }

  bool all_may_equal(std::span<const Value> left, std::span<const Value> right, int depth) {
    if (left.size() != right.size()) return false;
    for (std::size_t position = 0; position < left.size(); ++position) {
      if (!may_equal(left[position], right[position], depth)) return false;
    }
    return true;
  }

  bool maps_may_equal(const Map& left, const Map& right, int depth) {
    if (left.size() != right.size()) return false;
    for (const auto& [key, value] : left) {
      const Value* other = right.find(key);
      if (other == nullptr || !may_equal(value, *other, depth)) return false;
    }
    return true;
  }

  SeenPairs seen_;
  std::vector<std::pair<const Value*, const Value*>> postponed_;
};

bool are_like_sequences(const Value& left, const Value& right) {
  return left.is_sequence() && left.tag() == right.tag();
}

std::partial_ordering compare_sequences(const Value& left, const Value& right, std::string_view symbol,
                                        SeenPairs& seen, std::size_t depth) {
  if (depth == limits::nesting) limits::refuse_nesting("put in order");
  meter::spend(1);
  if (seen.is_settled(left, right)) return std::partial_ordering::equivalent;
  const std::size_t common = std::min(left.items().size(), right.items().size());
  for (std::size_t position = 0; position < common; ++position) {
    const Value& first = left.items()[position];
    const Value& second = right.items()[position];
    if (are_like_sequences(first, second)) {
      const std::partial_ordering order = compare_sequences(first, second, symbol, seen, depth + 1);
      if (!std::is_eq(order)) return order;
    } else if (!equal_items(first, second)) {
      return compare(first, second, symbol);
    }
  }
  return left.items().size() <=> right.items().size();
}

}  // namespace

std::string_view type_name(const Value& value) {
  switch (value.tag()) {
    case Tag::Unset:
    case Tag::Place:
    case Tag::Null: return "null";
    case Tag::Bool: return "bool";
    case Tag::Int:
    case Tag::BigInt: return "int";
    case Tag::Float: return "float";
    case Tag::String: return "str";
    case Tag::List: return "list";
    case Tag::Tuple: return "tuple";
    case Tag::Map: return "dict";
    case Tag::Struct:
    case Tag::Variant: return value.as_record().type->name;
    case Tag::Ok:
    case Tag::Err: return "Result";
    case Tag::None:
    case Tag::Some: return "Option";
    case Tag::Error: return "error";
    case Tag::Function:
    case Tag::Handle: break;
  }
  return value.as_handle().type_name();
}

bool is_true(const Value& value) {
  switch (value.tag()) {
    case Tag::Unset:
    case Tag::Null:
    case Tag::None:
    case Tag::Err: return false;
    case Tag::Bool:
    case Tag::Int: return value.as_int() != 0;
    case Tag::Float: return value.as_float() != 0;
    case Tag::String: return !value.text().empty();
    case Tag::List:
    case Tag::Tuple: return value.as_list().size() != 0;
    case Tag::Map: return !value.as_map().empty();
    case Tag::Handle: return value.as_handle().is_true();
    default: return true;
  }
}

bool equal(const Value& left, const Value& right) {
  return !is_nan(left) && equal_items(left, right);
}

bool equal_items(const Value& left, const Value& right) {
  meter::spend(1);
  if (left.is(Tag::Int) && right.is(Tag::Int)) return left.as_int() == right.as_int();
  return holds_values(left) ? Equality{}.decide(left, right) : equal_leaves(left, right);
}

std::partial_ordering compare(const Value& left, const Value& right, std::string_view symbol) {
  if (left.is_number() && right.is_number()) return compare_numbers(left, right);
  // UTF-8 sorts by its bytes as it does by its code points.
  if (left.is(Tag::String) && right.is(Tag::String)) {
    meter::spend_on_bytes(std::min(left.text().size(), right.text().size()));
    return left.text() <=> right.text();
  }
  if (are_like_sequences(left, right)) {
    SeenPairs seen;
    return compare_sequences(left, right, symbol, seen, 0);
  }
  raise(kinds::type, "'{}' is not supported between {} and {}", symbol, type_name(left), type_name(right));
}

bool contains(const Value& container, const Value& item) {
  if (container.is(Tag::Map)) return container.as_map().find(item) != nullptr;
  if (container.is_sequence()) {
    return std::ranges::any_of(container.items(),
                               [&](const Value& other) { return equal_items(other, item); });
  }
  if (!container.is(Tag::String)) {
    raise(kinds::type, "'in' needs a str, list, tuple or dict on its right, not {}", type_name(container));
  }
  if (!item.is(Tag::String)) raise(kinds::type, "only a str can be 'in' a str, not {}", type_name(item));
  return find_text(container.text(), item.text()) != std::string_view::npos;
}

}  // namespace nexa
