#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa {

// How to lay out one value. Each of the syntaxes in format.h is read into this.
struct FormatSpec {
  std::string_view fill = " ";
  // One of `<>^=`, or 0 for the value's own default.
  char align = 0;
  // One of `+- `, or 0.
  char sign = 0;
  // `z`: what rounds to zero has no minus sign.
  bool unsigned_zero = false;
  // `#`
  bool alternate = false;
  std::size_t width = 0;
  // `,` or `_`, or 0.
  char grouping = 0;
  std::optional<std::size_t> precision;
  // For `%.3d`.
  std::size_t least_digits = 0;
  char type = 0;
};

std::string apply_format(const Value& value, const FormatSpec& spec);

// Takes any digits off the front of `text`. A width or precision past the size limit is refused.
std::optional<std::size_t> take_count(std::string_view& text);
// Takes the first character off `text` if it is one of `choices`. Gives 0 otherwise.
char take_one_of(std::string_view& text, std::string_view choices);

// `r`, `s` or `a`, as in `{!r}` and `%r`.
std::string convert_to_text(const Value& value, char conversion);

// The string of one code point, as `chr` gives it.
std::string character_of(const Value& code);

}  // namespace nexa
