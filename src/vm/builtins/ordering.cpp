#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "value/meter.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

bool all_are(const std::vector<Value>& values, Tag tag) {
  return std::ranges::all_of(values, [tag](const Value& value) { return value.is(tag); });
}

// Works on positions, so a comparison that raises loses nothing. A merge sort also stays within bounds when
// a NaN upsets the order, which `std::sort` does not.
template <class Extract, class Less>
std::vector<Value> sort_by(const std::vector<Value>& items, const std::vector<Value>& keys, bool descending,
                           Extract extract, Less less) {
  struct Entry {
    std::invoke_result_t<Extract, const Value&> key;
    std::size_t position;
  };
  std::vector<Entry> entries;
  entries.reserve(keys.size());
  for (const Value& key : keys) entries.push_back({std::invoke(extract, key), entries.size()});
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry& left, const Entry& right) {
    return descending ? less(right.key, left.key) : less(left.key, right.key);
  });

  std::vector<Value> sorted;
  sorted.reserve(items.size());
  for (const Entry& entry : entries) sorted.push_back(items[entry.position]);
  return sorted;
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
  if (all_are(keys, Tag::Int)) {
    if (&keys == &items) return sort_integers(items, descending);
    return sort_by(items, keys, descending, &Value::as_int, std::less{});
  }
  if (all_are(keys, Tag::Float)) return sort_by(items, keys, descending, &Value::as_float, std::less{});
  if (all_are(keys, Tag::String)) return sort_by(items, keys, descending, &Value::text, std::less{});
  const auto address = [](const Value& key) { return &key; };
  const auto less = [](const Value* left, const Value* right) { return std::is_lt(compare(*left, *right)); };
  return sort_by(items, keys, descending, address, less);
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
