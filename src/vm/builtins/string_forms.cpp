#include <algorithm>
#include <array>
#include <bitset>

#include "support/text.h"
#include "value/format.h"
#include "value/letters.h"
#include "value/limits.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

using Recase = std::string (*)(std::string_view);

template <Recase Any, Recase Ascii = Any>
Value recase(Arguments arguments) {
  const String& string = arguments[0].as_string();
  return string.is_ascii() ? Ascii(string.view()) : Any(string.view());
}

template <bool (*Test)(char32_t)>
Value consists_of(Arguments arguments) {
  const std::string_view text = arguments[0].text();
  return !text.empty() && strip_front(text, Test).empty();
}

template <bool (*Test)(std::string_view)>
Value has_case(Arguments arguments) {
  return Test(arguments[0].text());
}

template <bool Front, bool Back>
Value strip(Arguments arguments) {
  std::bitset<0x80> ascii;
  std::u32string others;
  const bool strips_space = arguments[1].is_null();
  if (!strips_space) {
    for (std::size_t offset = 0; offset < arguments[1].text().size();) {
      const char32_t code_point = next_code_point(arguments[1].text(), offset);
      if (code_point < ascii.size()) {
        ascii[code_point] = true;
      } else {
        others += code_point;
      }
    }
    if (others.size() > 1) std::ranges::sort(others);
  }
  const auto is_unwanted = [&](char32_t code_point) -> bool {
    if (strips_space) return letters::is_space(code_point);
    return code_point < ascii.size() ? ascii[code_point] : std::ranges::binary_search(others, code_point);
  };

  std::string_view text = arguments[0].text();
  if (Front) text = strip_front(text, is_unwanted);
  if (Back) text = strip_back(text, is_unwanted);
  return text.size() == arguments[0].text().size() ? arguments[0] : Value{text};
}

// How many characters the receiver is short of the width.
std::size_t shortfall(Arguments arguments) {
  const std::size_t width = to_count(arguments[1]);
  limits::check_string(width);
  return width - std::min(width, arguments[0].as_string().length());
}

Value pad(std::string_view text, const Value& fill, std::size_t before, std::size_t after) {
  if (fill.as_string().length() != 1) raise(kinds::type, "the fill must be exactly one character");
  limits::check_string(text.size() + ((before + after) * fill.text().size()));
  Value padded = multiply(fill, before);
  padded.append_text(text);
  padded.append_text(multiply(fill, after).text());
  return padded;
}

Value justify_left(Arguments arguments) {
  return pad(arguments[0].text(), arguments[2], 0, shortfall(arguments));
}

Value justify_right(Arguments arguments) {
  return pad(arguments[0].text(), arguments[2], shortfall(arguments), 0);
}

Value center(Arguments arguments) {
  const std::size_t missing = shortfall(arguments);
  // Python puts an odd one out on the left if the width is odd.
  const std::size_t before = (missing / 2) + (missing & to_count(arguments[1]) & 1);
  return pad(arguments[0].text(), arguments[2], before, missing - before);
}

Value fill_zeros(Arguments arguments) {
  std::string text{arguments[0].text()};
  return text.insert(text.starts_with('+') || text.starts_with('-') ? 1 : 0, shortfall(arguments), '0');
}

Value format(Arguments arguments) {
  return format_fields(arguments[0].text(), arguments[1].items(), arguments[2].as_map());
}

constexpr std::array methods{
    Builtin{{"str.upper", "self", "In capitals."}, recase<letters::upper, to_upper>},
    Builtin{{"str.lower", "self", "In small letters."}, recase<letters::lower, to_lower>},
    Builtin{{"str.casefold", "self", "In a form for comparing without regard to case."},
            recase<letters::fold, to_lower>},
    Builtin{{"str.title", "self", "With a capital for each word."}, recase<letters::title>},
    Builtin{{"str.capitalize", "self", "With a capital at the start only."}, recase<letters::capitalize>},
    Builtin{{"str.isdigit", "self", "Whether it is one or more digits."}, consists_of<letters::is_digit>},
    Builtin{{"str.isalpha", "self", "Whether it is one or more letters."},
            consists_of<letters::is_alphabetic>},
    Builtin{{"str.isalnum", "self", "Whether it is one or more letters and digits."},
            consists_of<letters::is_alphanumeric>},
    Builtin{{"str.isspace", "self", "Whether it is white space, and not empty."},
            consists_of<letters::is_space>},
    Builtin{{"str.isupper", "self", "Whether it has capitals and no small letters."},
            has_case<letters::is_upper>},
    Builtin{{"str.islower", "self", "Whether it has small letters and no capitals."},
            has_case<letters::is_lower>},
    Builtin{{"str.strip", "self, chars: str|null = null",
             "Without white space, or these characters, at either end."},
            strip<true, true>},
    Builtin{{"str.lstrip", "self, chars: str|null = null",
             "Without white space, or these characters, at the start."},
            strip<true, false>},
    Builtin{{"str.rstrip", "self, chars: str|null = null",
             "Without white space, or these characters, at the end."},
            strip<false, true>},
    Builtin{{"str.ljust", R"(self, width: int, fillchar: str = " ")", "Padded on the right to the width."},
            justify_left},
    Builtin{{"str.rjust", R"(self, width: int, fillchar: str = " ")", "Padded on the left to the width."},
            justify_right},
    Builtin{{"str.center", R"(self, width: int, fillchar: str = " ")", "Padded on both sides to the width."},
            center},
    Builtin{{"str.zfill", "self, width: int", "Padded to the width with zeros, after any sign."}, fill_zeros},
    Builtin{{"str.format", "self, *values, **named", "With its `{}` fields filled in."}, format},
};

}  // namespace

Builtins string_form_methods() {
  return methods;
}

}  // namespace nexa::vm::builtins
