#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "value/display.h"
#include "value/limits.h"
#include "value/meter.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

List& with_room(Value& list, std::size_t added) {
  limits::check_container(list.as_list().size() + added);
  return list.own_list();
}

// Moves one item, and those between by a step to make room. Nothing points at a Value but its owner, so its
// bytes can simply be moved.
void relocate(std::vector<Value>& items, std::size_t from, std::size_t to) {
  if (from == to) return;
  Value moved = std::move(items[from]);
  const std::size_t source = from < to ? from + 1 : to;
  const std::size_t count = from < to ? to - from : from - to;
  meter::spend_on_bytes(count * sizeof(Value));
  std::memmove(static_cast<void*>(&items[from < to ? from : to + 1]),
               static_cast<const void*>(&items[source]), count * sizeof(Value));
  std::construct_at(&items[to], std::move(moved));
}

std::size_t position_of(const Value& sequence, const Value& wanted, std::size_t start, std::size_t stop) {
  for (std::size_t position = start; position < stop; ++position) {
    if (equal_items(sequence.items()[position], wanted)) return position;
  }
  raise(kinds::value, "{} is not in the {}", abbreviate(wanted), type_name(sequence));
}

Value append(Value& list, Arguments arguments) {
  with_room(list, 1).append(std::move(arguments[0]));
  return {};
}

Value extend(Value& list, Arguments arguments) {
  const Value added = to_sequence(arguments[0]);
  with_room(list, added.items().size()).extend(added.items());
  return {};
}

Value insert(Value& list, Arguments arguments) {
  std::vector<Value>& items = with_room(list, 1).edit();
  const std::size_t position = clamp_bound(arguments[0], items.size(), 0);
  items.push_back(std::move(arguments[1]));
  relocate(items, items.size() - 1, position);
  return {};
}

Value take_out(Value& list, std::size_t position) {
  List& items = list.own_list();
  if (position + 1 == items.size()) return items.take_last();
  if (position == 0) return items.take_first();
  relocate(items.edit(), position, items.size() - 1);
  return items.take_last();
}

Value pop(Value& list, Arguments arguments) {
  if (list.as_list().size() == 0) raise(kinds::index, "pop from empty list");
  return take_out(list, resolve_index(arguments[0], list.as_list().size(), "pop"));
}

Value remove(Value& list, Arguments arguments) {
  take_out(list, position_of(list, arguments[0], 0, list.items().size()));
  return {};
}

Value clear(Value& list, Arguments /*arguments*/) {
  list = make_list();
  return {};
}

Value reverse(Value& list, Arguments /*arguments*/) {
  std::ranges::reverse(list.own_items());
  return {};
}

Value index(Arguments arguments) {
  const std::size_t size = arguments[0].items().size();
  return position_of(arguments[0], arguments[1], clamp_bound(arguments[2], size, 0),
                     clamp_bound(arguments[3], size, size));
}

Value count(Arguments arguments) {
  return std::ranges::count_if(arguments[0].items(),
                               [&](const Value& item) { return equal_items(item, arguments[1]); });
}

Value copy(Arguments arguments) {
  return arguments[0];
}

Routine<Value> map(Fiber& fiber, Arguments arguments) {
  return map_each(fiber, arguments[1], arguments[0]);
}

Routine<Value> filter(Fiber& fiber, Arguments arguments) {
  return keep_each(fiber, arguments[1], arguments[0]);
}

Value join(Arguments arguments) {
  std::string joined;
  std::string_view separator;
  for (const Value& item : arguments[0].items()) {
    joined += std::exchange(separator, arguments[1].text());
    append_display(joined, item);
    limits::check_string(joined.size());
  }
  return joined;
}

constexpr std::array methods{
    Builtin{{"list.append", "self, item", "Adds an item at the end."}, append},
    Builtin{{"list.extend", "self, iterable", "Adds each item at the end."}, extend},
    Builtin{{"list.insert", "self, index: int, item", "Adds an item before the index."}, insert},
    Builtin{{"list.pop", "self, index: int = -1", "Takes out the item at the index, and gives it."}, pop},
    Builtin{{"list.remove", "self, item", "Takes out the first equal item."}, remove},
    Builtin{{"list.clear", "self", "Takes out every item."}, clear},
    Builtin{{"list.reverse", "self", "Turns the order of the items round."}, reverse},
    Builtin{{"list.index", "self, item, start: int|null = null, stop: int|null = null",
             "Where the first equal item is."},
            index},
    Builtin{{"list.count", "self, item", "How many items are equal to this one."}, count},
    Builtin{{"list.copy", "self", "The same list, as assignment gives it."}, copy},
    Builtin{{"list.map", "self, function", "The function's result for each item."}, map},
    Builtin{{"list.filter", "self, function", "The items for which the function gives true."}, filter},
    Builtin{{"list.join", R"(self, separator: str = "")",
             "The displays of the items, with the separator between."},
            join},
    Builtin{{"tuple.index", "self, item, start: int|null = null, stop: int|null = null",
             "Where the first equal item is."},
            index},
    Builtin{{"tuple.count", "self, item", "How many items are equal to this one."}, count},
};

}  // namespace

Builtins list_methods() {
  return methods;
}

}  // namespace nexa::vm::builtins
