#include <algorithm>
#include <array>

#include "support/text.h"
#include "value/display.h"
#include "value/format.h"
#include "value/format_spec.h"
#include "value/limits.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"
#include "vm/fiber.h"
#include "vm/type.h"

namespace nexa::vm::builtins {
namespace {

Routine<Value> print(Fiber& fiber, Arguments arguments) {
  const std::string_view separator = arguments[1].is_null() ? " " : arguments[1].text();
  std::string text;
  std::string_view before;
  for (const Value& value : arguments[0].items()) {
    text += std::exchange(before, separator);
    if (value.is(Tag::Handle)) {
      text += co_await display_text(fiber, value);
    } else {
      append_display(text, value);
    }
    limits::check_string(text.size());
  }
  text += arguments[2].is_null() ? "\n" : arguments[2].text();
  fiber.host().print(text);
  co_return Value{};
}

Value length(Arguments arguments) {
  const Value& value = arguments[0];
  if (value.is(Tag::String)) return value.as_string().length();
  if (value.is_sequence()) return value.as_list().size();
  if (value.is(Tag::Map)) return value.as_map().size();
  raise(kinds::type, "a value of type {} has no len()", type_name(value));
}

Value to_str(Arguments arguments) {
  return arguments[0].is(Tag::String) ? std::move(arguments[0]) : Value{display(arguments[0])};
}

Value to_repr(Arguments arguments) {
  return represent(arguments[0]);
}

Value to_bool(Arguments arguments) {
  return is_true(arguments[0]);
}

template <Tag Wanted>
Value to_items(Arguments arguments) {
  Value sequence = arguments[0].is_unset() ? make_list() : to_sequence(arguments[0]);
  if (sequence.is(Wanted)) return sequence;
  return Wanted == Tag::List ? make_list(sequence.items()) : make_tuple(sequence.items());
}

Value ord(Arguments arguments) {
  const String& string = arguments[0].as_string();
  if (string.length() != 1) raise(kinds::type, "ord() needs one character, not {}", string.length());
  std::size_t offset = 0;
  return static_cast<std::uint32_t>(next_code_point(string.view(), offset));
}

Value chr(Arguments arguments) {
  return character_of(arguments[0]);
}

Value format(Arguments arguments) {
  return format_value(arguments[0], arguments[1].text());
}

Value type(Arguments arguments) {
  return type_name(arguments[0]);
}

bool has_type_named(const Value& value, std::string_view name) {
  return type_name(value) == name || (value.is(Tag::Error) && value.as_error().matches(name));
}

bool has_type(const Value& value, const Value& type) {
  if (type.is(Tag::String)) return has_type_named(value, type.text());
  if (const auto* annotation = handle_cast<TypeHandle>(type)) return fits(value, annotation->type());
  if (!type.is(Tag::Function)) {
    raise(kinds::type, "isinstance() needs a type or a tuple of types, not {}", abbreviate(type));
  }
  // A type is named by the function that makes its values, which displays as `<fn int>`.
  const std::string shown = display(type);
  return has_type_named(value, cut(cut(shown, " ").second, ">").first);
}

Value isinstance(Arguments arguments) {
  if (!arguments[1].is(Tag::Tuple)) return has_type(arguments[0], arguments[1]);
  return std::ranges::any_of(arguments[1].items(),
                             [&](const Value& type) { return has_type(arguments[0], type); });
}

constexpr std::array functions{
    Builtin{{"print", R"(*values, sep: str|null = " ", end: str|null = "\n", flush = false)",
             "Writes the values as a line of output."},
            print},
    Builtin{{"len", "value", "How many characters, items or keys there are."}, length},
    Builtin{{"str", R"(value = "")", "The text that `print` shows."}, to_str},
    Builtin{{"repr", "value", "The text of a value as it shows inside a list."}, to_repr},
    Builtin{{"bool", "value = false", "Whether the value counts as true."}, to_bool},
    Builtin{{"list", "iterable?", "The items, characters or keys as a list."}, to_items<Tag::List>},
    Builtin{{"tuple", "iterable?", "The items, characters or keys as a tuple."}, to_items<Tag::Tuple>},
    Builtin{{"ord", "character: str", "The Unicode code of a character."}, ord},
    Builtin{{"chr", "code: int", "The character with a Unicode code."}, chr},
    Builtin{{"format", R"(value, format_spec: str = "")", "Lays out a value by a format such as `>8,.2f`."},
            format},
    Builtin{{"type", "value", "The name of the value's type."}, type},
    Builtin{{"isinstance", "value, type", "Whether the value has the type, or one in a tuple of types."},
            isinstance},
};

}  // namespace

Builtins conversion_functions() {
  return functions;
}

}  // namespace nexa::vm::builtins
