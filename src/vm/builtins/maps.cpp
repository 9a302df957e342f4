#include <array>

#include "value/display.h"
#include "value/fields.h"
#include "value/json.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

// `source` is a map, a struct, pairs of key and value, or unset.
void merge_into(Value& target, const Value& source) {
  if (source.is_unset()) return;
  if (const Value map = struct_as_map(source); map.is(Tag::Map)) {
    for (const auto& [key, value] : map.as_map()) target.own_map().set(key, value);
    return;
  }
  const Value pairs = to_sequence(source);
  for (const Value& item : pairs.items()) {
    const Value pair = to_sequence(item);
    if (pair.items().size() != 2)
      raise(kinds::value, "expected a pair of key and value, not {}", abbreviate(item));
    target.own_map().set(pair.items()[0], pair.items()[1]);
  }
}

Value update(Value& map, Arguments arguments) {
  merge_into(map, arguments[0]);
  merge_into(map, arguments[1]);
  return {};
}

Value to_dict(Arguments arguments) {
  Value map = make_map();
  update(map, arguments);
  return map;
}

Value get(Arguments arguments) {
  if (const Value* found = arguments[0].as_map().find(arguments[1])) return *found;
  return std::move(arguments[2]);
}

Value keys(Arguments arguments) {
  return to_sequence(arguments[0]);
}

Value values(Arguments arguments) {
  std::vector<Value> found;
  found.reserve(arguments[0].as_map().size());
  for (const Map::Item& item : arguments[0].as_map()) found.push_back(item.value);
  return make_list(std::move(found));
}

Value items(Arguments arguments) {
  std::vector<Value> pairs;
  pairs.reserve(arguments[0].as_map().size());
  for (const auto& [key, value] : arguments[0].as_map()) pairs.push_back(make_pair(key, value));
  return make_list(std::move(pairs));
}

Value pop(Value& map, Arguments arguments) {
  if (std::optional<Value> erased = map.own_map().erase(arguments[0])) return std::move(*erased);
  if (arguments[1].is_unset()) raise(kinds::key, "{}", abbreviate(arguments[0]));
  return std::move(arguments[1]);
}

Value set_default(Value& map, Arguments arguments) {
  if (const Value* found = map.as_map().find(arguments[0])) return *found;
  map.own_map().set(arguments[0], arguments[1]);
  return std::move(arguments[1]);
}

Value clear(Value& map, Arguments /*arguments*/) {
  map = make_map();
  return {};
}

Value copy(Arguments arguments) {
  return arguments[0];
}

Value dump_json(Arguments arguments) {
  if (arguments[1].is_null()) return to_json(arguments[0]);
  return to_json(arguments[0], indented_json(arguments[1]));
}

constexpr std::array functions{
    Builtin{{"dict", "source?, **named", "A map from a map, a struct or pairs, and from named arguments."},
            to_dict},
};

constexpr std::array methods{
    Builtin{{"dict.get", "self, key, default = null", "The value of the key, or the default."}, get},
    Builtin{{"dict.keys", "self", "The keys, in order."}, keys},
    Builtin{{"dict.values", "self", "The values, in order."}, values},
    Builtin{{"dict.items", "self", "A tuple of key and value for each key."}, items},
    Builtin{{"dict.pop", "self, key, default?", "Takes out a key, and gives its value."}, pop},
    Builtin{
        {"dict.update", "self, source?, **named", "Sets keys from a map or pairs, and from named arguments."},
        update},
    Builtin{{"dict.setdefault", "self, key, default = null",
             "The value of the key, which is first set if absent."},
            set_default},
    Builtin{{"dict.clear", "self", "Takes out every key."}, clear},
    Builtin{{"dict.copy", "self", "The same map, as assignment gives it."}, copy},
    Builtin{{"dict.model_dump", "self", "The map itself."}, copy},
    Builtin{{"dict.model_dump_json", "self, indent: int|null = null", "The map as JSON."}, dump_json},
};

}  // namespace

Builtins map_functions() {
  return functions;
}

Builtins map_methods() {
  return methods;
}

}  // namespace nexa::vm::builtins
