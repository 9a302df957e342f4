#include <algorithm>
#include <array>

#include "value/integer.h"
#include "value/limits.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"
#include "vm/fiber.h"

namespace nexa::vm::builtins {
namespace {

Value range(Arguments arguments) {
  const bool has_start = !arguments[1].is_unset();
  Value current = has_start ? arguments[0] : Value{0};
  const Value& stop = arguments[has_start ? 1 : 0];
  const Value& step = arguments[2];
  if (!is_true(step)) raise(kinds::value, "the step of range() cannot be zero");

  const std::size_t count = to_count(negate(integers::divide(subtract(current, stop), step).quotient));
  limits::check_container(count);
  std::vector<Value> items;
  items.reserve(count);
  for (; items.size() < count; current = integers::add(current, step)) items.push_back(current);
  return make_list(std::move(items));
}

Value enumerate(Arguments arguments) {
  const Value sequence = to_sequence(arguments[0]);
  std::vector<Value> pairs;
  pairs.reserve(sequence.items().size());
  for (const Value& item : sequence.items())
    pairs.push_back(make_pair(integers::add(arguments[1], pairs.size()), item));
  return make_list(std::move(pairs));
}

// A list of tuples, as long as the shortest iterable.
Value zip_together(const std::vector<Value>& iterables, bool is_strict) {
  std::vector<Value> columns;
  std::size_t count = iterables.empty() ? 0 : limits::container_items;
  for (const Value& iterable : iterables) {
    const std::size_t size = columns.emplace_back(to_sequence(iterable)).items().size();
    if (is_strict && columns.size() > 1 && size != count) {
      raise(kinds::value, "argument {} of zip() has {} items, but the first has {}", columns.size(), size,
            count);
    }
    count = std::min(count, size);
  }
  limits::check_container(limits::times(count, columns.size()));

  std::vector<Value> rows(count);
  for (std::size_t position = 0; position < count; ++position) {
    std::vector<Value> row;
    row.reserve(columns.size());
    for (const Value& column : columns) row.push_back(column.items()[position]);
    rows[position] = make_tuple(std::move(row));
  }
  return make_list(std::move(rows));
}

Value zip(Arguments arguments) {
  return zip_together(arguments[0].items(), is_true(arguments[1]));
}

Value reversed(Arguments arguments) {
  const Value sequence = to_sequence(arguments[0]);
  return make_list({sequence.items().rbegin(), sequence.items().rend()});
}

Routine<Value> map_rows(Fiber& fiber, Value function, Value rows) {
  std::vector<Value> results;
  for (const Value& row : rows.items()) {
    Routine<Value> call = fiber.call(function, row.items());
    results.push_back(co_await call);
  }
  co_return make_list(std::move(results));
}

Routine<Value> map(Fiber& fiber, Arguments arguments) {
  const std::vector<Value>& iterables = arguments[1].items();
  if (iterables.empty()) raise(kinds::type, "map() needs a function and something to apply it to");
  if (iterables.size() == 1) return map_each(fiber, arguments[0], to_sequence(iterables.front()));
  return map_rows(fiber, arguments[0], zip_together(iterables, false));
}

Routine<Value> filter(Fiber& fiber, Arguments arguments) {
  return keep_each(fiber, arguments[0], to_sequence(arguments[1]));
}

Value any(Arguments arguments) {
  const Value sequence = to_sequence(arguments[0]);
  return std::ranges::any_of(sequence.items(), is_true);
}

Value all(Arguments arguments) {
  const Value sequence = to_sequence(arguments[0]);
  return std::ranges::all_of(sequence.items(), is_true);
}

Value distinct(Arguments arguments) {
  if (arguments[0].is_unset()) return make_list();
  const Value sequence = to_sequence(arguments[0]);
  Value seen = make_map();
  for (const Value& item : sequence.items()) seen.own_map().slot(item);
  return to_sequence(seen);
}

constexpr std::array functions{
    Builtin{{"range", "start: int, stop?: int, step: int = 1",
             "The integers up to, but without, the stop. One argument is the stop."},
            range},
    Builtin{{"enumerate", "iterable, start: int = 0", "A tuple of index and item for each item."}, enumerate},
    Builtin{{"zip", "*iterables, strict = false", "Tuples of the items at the same position."}, zip},
    Builtin{{"reversed", "iterable", "The items, last first."}, reversed},
    Builtin{{"map", "function, *iterables", "The function's result for each item."}, map},
    Builtin{{"filter", "function, iterable", "The items for which the function gives true."}, filter},
    Builtin{{"any", "iterable", "Whether some item is true."}, any},
    Builtin{{"all", "iterable", "Whether every item is true."}, all},
    Builtin{{"set", "iterable?", "A list of the items without repeats, in their first order."}, distinct},
};

}  // namespace

Builtins iteration_functions() {
  return functions;
}

}  // namespace nexa::vm::builtins
