#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "value/meter.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

bool all_are(const std::vector<Value>& values, Tag tag) {
  return std::ranges::all_of(values, [tag](const Value& value) { return value.is(tag); });
}

// Most texts differ in their first bytes, and then sorting need not visit the strings themselves.
struct TextKey {
  explicit TextKey(const Value& string) : text{string.text()} {
    for (std::size_t index = 0; index < sizeof start; ++index)
      start = (start << 8U) | (index < text.size() ? static_cast<unsigned char>(text[index]) : 0U);
  }

  bool operator<(const TextKey& other) const {
    if (start != other.start) return start < other.start;
    const bool is_short = text.size() <= sizeof start || other.text.size() <= sizeof start;
    return is_short ? text.size() < other.text.size() : text < other.text;
  }

  std::uint64_t start = 0;
  std::string_view text;
};

struct AnyKey {
  bool operator<(const AnyKey& other) const { return std::is_lt(compare(*value, *other.value)); }

  const Value* value;
};

// Sorting works on positions, so a comparison that raises loses nothing.
using Order = std::vector<std::size_t>;

// A merge sort stays within bounds when a NaN upsets the order, which `std::sort` does not.
template <class Extract>
void sort_by(Order& order, const std::vector<Value>& keys, bool descending, Extract extract) {
  struct Entry {
    std::invoke_result_t<Extract, const Value&> key;
    std::size_t position;
  };
  std::vector<Entry> entries;
  entries.reserve(keys.size());
  for (const std::size_t position : order)
    entries.push_back({std::invoke(extract, keys[position]), position});
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry& left, const Entry& right) {
    return descending ? right.key < left.key : left.key < right.key;
  });
  std::ranges::transform(entries, order.begin(), &Entry::position);
}

bool are_plain(const std::vector<Value>& keys) {
  return all_are(keys, Tag::Int) || all_are(keys, Tag::Float) || all_are(keys, Tag::String);
}

// Empty unless the keys are short tuples with one plain type at each index.
std::vector<std::vector<Value>> plain_columns(const std::vector<Value>& keys) {
  constexpr std::size_t most_columns = 4;
  if (keys.empty() || !all_are(keys, Tag::Tuple) || keys.front().items().size() > most_columns) return {};
  std::vector<std::vector<Value>> columns(keys.front().items().size());
  for (const Value& key : keys) {
    if (key.items().size() != columns.size()) return {};
    for (std::size_t index = 0; index < columns.size(); ++index) columns[index].push_back(key.items()[index]);
  }
  if (!std::ranges::all_of(columns, are_plain)) columns.clear();
  return columns;
}

void sort_order(Order& order, const std::vector<Value>& keys, bool descending) {
  if (all_are(keys, Tag::Int)) return sort_by(order, keys, descending, &Value::as_int);
  if (all_are(keys, Tag::Float)) return sort_by(order, keys, descending, &Value::as_float);
  if (all_are(keys, Tag::String))
    return sort_by(order, keys, descending, [](const Value& key) { return TextKey{key}; });
  const std::vector<std::vector<Value>> columns = plain_columns(keys);
  if (columns.empty()) return sort_by(order, keys, descending, [](const Value& key) { return AnyKey{&key}; });
  // Each sort is stable, so the last one decides first.
  for (std::size_t index = columns.size(); index-- > 0;) sort_order(order, columns[index], descending);
}

// Equal integers cannot be told apart, so this need not be stable.
std::vector<Value> sort_integers(const std::vector<Value>& items, bool descending) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(items.size());
  for (const Value& item : items) numbers.push_back(item.as_int());
  std::ranges::sort(numbers);
  if (descending) std::ranges::reverse(numbers);
  return {numbers.begin(), numbers.end()};
}

std::vector<Value> sort_items(const std::vector<Value>& items, const std::vector<Value>& keys,
                              bool descending) {
  meter::spend(keys.size() * std::bit_width(keys.size()));
  if (&keys == &items && all_are(keys, Tag::Int)) return sort_integers(items, descending);
  Order order(items.size());
  std::iota(order.begin(), order.end(), 0);
  sort_order(order, keys, descending);
  std::vector<Value> sorted;
  sorted.reserve(items.size());
  for (const std::size_t position : order) sorted.push_back(items[position]);
  return sorted;
}

Routine<Value> sort_sequence(Fiber& fiber, Value sequence, Value key, bool descending) {
  Value keys = sequence;
  if (!key.is_null()) keys = co_await map_each(fiber, key, sequence);
  co_return make_list(sort_items(sequence.items(), keys.items(), descending));
}

Routine<Value> sorted(Fiber& fiber, Arguments arguments) {
  return sort_sequence(fiber, to_sequence(arguments[0]), arguments[1], is_true(arguments[2]));
}

Routine<Value> sort(Fiber& fiber, Value& list, Arguments arguments) {
  list = co_await sort_sequence(fiber, list, arguments[0], is_true(arguments[1]));
  co_return Value{};
}

// The first of the least, or of the greatest.
template <bool Greatest>
Routine<Value> extreme(Fiber& fiber, Arguments arguments) {
  constexpr std::string_view name = Greatest ? "max" : "min";
  const std::vector<Value>& given = arguments[0].items();
  const Value& fallback = arguments[2];
  if (given.empty()) raise(kinds::type, "{}() needs at least one argument", name);
  if (given.size() > 1 && !fallback.is_unset())
    raise(kinds::type, "{}() takes a default only with one iterable", name);

  const Value sequence = given.size() == 1 ? to_sequence(given.front()) : arguments[0];
  if (sequence.items().empty()) {
    if (fallback.is_unset()) raise(kinds::value, "{}() of an empty sequence", name);
    co_return fallback;
  }
  Value keys = sequence;
  if (!arguments[1].is_null()) keys = co_await map_each(fiber, arguments[1], sequence);

  std::size_t best = 0;
  for (std::size_t position = 1; position < keys.items().size(); ++position) {
    const std::partial_ordering order =
        compare(keys.items()[position], keys.items()[best], Greatest ? ">" : "<");
    if (Greatest ? std::is_gt(order) : std::is_lt(order)) best = position;
  }
  co_return sequence.items()[best];
}

constexpr std::array functions{
    Builtin{{"sorted", "iterable, key = null, reverse = false",
             "The items in order. Equal ones keep their order."},
            sorted},
    Builtin{{"min", "*values, key = null, default?", "The least of the arguments, or of the items of one."},
            extreme<false>},
    Builtin{
        {"max", "*values, key = null, default?", "The greatest of the arguments, or of the items of one."},
        extreme<true>},
};

constexpr std::array methods{
    Builtin{{"list.sort", "self, key = null, reverse = false",
             "Puts the items in order. Equal ones keep their order."},
            sort},
};

}  // namespace

Builtins ordering_functions() {
  return functions;
}

Builtins ordering_methods() {
  return methods;
}

}  // namespace nexa::vm::builtins
