#include <array>

#include "value/fields.h"
#include "value/json.h"
#include "value/json_reader.h"
#include "value/limits.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

Completion loads(Arguments arguments) {
  Value value = parse_json_or_error(arguments[0].text());
  const bool failed = value.is(Tag::Error);
  return {std::move(value), failed};
}

// Puts what a function gives in the place of each value that JSON cannot hold.
class Substitution {
 public:
  Substitution(Fiber& fiber, Value function) : fiber_{fiber}, function_{std::move(function)} {}

  Routine<Value> apply(Value value, std::size_t depth) {
    if (depth > limits::nesting) limits::refuse_nesting("write as JSON");
    if (value.tag() >= Tag::Function && !value.as_handle().as_data())
      co_return co_await call_with(fiber_, function_, value);
    value = struct_as_map(value);
    if (value.is_sequence()) {
      for (Value& item : value.own_items()) {
        if (needs_visit(item)) item = co_await apply(item, depth + 1);
      }
    } else if (value.is(Tag::Map)) {
      const Value original = value;
      for (const Map::Item& item : original.as_map()) {
        if (!needs_visit(item.value)) continue;
        Value replacement = co_await apply(item.value, depth + 1);
        value.own_map().set(item.key, std::move(replacement));
      }
    }
    co_return value;
  }

 private:
  bool needs_visit(const Value& value) {
    // Each one seen is copied, so this bounds the memory for a value that shares its parts.
    limits::check_container(items_seen_ += 4);
    return value.tag() > Tag::String;
  }

  Fiber& fiber_;
  Value function_;
  std::size_t items_seen_ = 0;
};

void set_separators(JsonStyle& style, const std::vector<Value>& separators) {
  if (separators.size() != 2 || !separators[0].is(Tag::String) || !separators[1].is(Tag::String)) {
    raise(kinds::value, "`separators` must be two strings: between items, and after a key");
  }
  style.item_separator = separators[0].text();
  style.key_separator = separators[1].text();
}

Routine<Value> dumps(Fiber& fiber, Arguments arguments) {
  JsonStyle style = arguments[1].is_null() ? spaced_json : indented_json(arguments[1]);
  if (!arguments[2].is_null()) set_separators(style, arguments[2].items());
  style.sort_keys = is_true(arguments[3]);
  style.ascii_only = is_true(arguments[4]);
  style.allow_nan = is_true(arguments[5]);
  if (!arguments[6].is_null()) {
    Substitution substitution{fiber, arguments[6]};
    arguments[0] = co_await substitution.apply(arguments[0], 0);
  }
  co_return to_json(arguments[0], style);
}

constexpr std::array functions{
    Builtin{{"json.loads", "s: str", "Reads JSON."}, loads},
    Builtin{{"json.dumps",
             "obj, indent: int|str|null = null, separators: tuple|list|null = null, sort_keys = false, "
             "ensure_ascii = true, allow_nan = true, default = null",
             "Writes a value as JSON, as Python does."},
            dumps},
};

}  // namespace

Builtins json_functions() {
  return functions;
}

}  // namespace nexa::vm::builtins
