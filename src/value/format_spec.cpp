#include "value/format_spec.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/floats.h"
#include "value/integer.h"
#include "value/limits.h"
#include "value/operators.h"

namespace nexa {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool is_one_of(char letter, std::string_view choices) {
  return choices.find(letter) != std::string_view::npos;
}

[[noreturn]] void refuse_type(const Value& value, char type) {
  raise(kinds::value, "unknown format code '{}' for a value of type {}", type, type_name(value));
}

// `prefix` is a sign and a base, which `=` keeps before the padding.
std::string pad(std::string_view prefix, std::string_view body, const FormatSpec& spec, char default_align) {
  const std::size_t length = prefix.size() + count_code_points(body);
  const std::size_t missing = spec.width - std::min(spec.width, length);
  limits::check_string(prefix.size() + body.size() + (missing * spec.fill.size()));

  const char align = spec.align != 0 ? spec.align : default_align;
  std::size_t before = align == '<' ? 0 : missing;
  if (align == '^') before /= 2;

  std::string text;
  const auto append_fill = [&](std::size_t count) {
    for (; count > 0; --count) text += spec.fill;
  };
  if (align == '=') text += prefix;
  append_fill(before);
  if (align != '=') text += prefix;
  text += body;
  append_fill(missing - before);
  return text;
}

std::string format_text(const Value& value, const FormatSpec& spec) {
  if (spec.type != 0 && spec.type != 's') refuse_type(value, spec.type);
  if (spec.sign != 0 || spec.alternate || spec.unsigned_zero || spec.grouping != 0 || spec.align == '=') {
    raise(kinds::value, "a sign, '#', '=', 'z' or grouping in a format needs a number, not {}",
          type_name(value));
  }
  Value text = value.is(Tag::String) ? value : Value{display(value)};
  if (spec.precision) text = get_slice(text, {}, *spec.precision, {});
  return pad("", text.text(), spec, '<');
}

// Puts in separators, and leading zeros until it is `least_width` wide.
std::string group_digits(std::string_view digits, char separator, std::size_t group,
                         std::size_t least_width) {
  std::string reversed;
  for (std::size_t count = 0; count < digits.size() || reversed.size() < least_width; ++count) {
    if (count > 0 && count % group == 0) reversed += separator;
    reversed += count < digits.size() ? digits[digits.size() - 1 - count] : '0';
  }
  return {reversed.rbegin(), reversed.rend()};
}

struct NumberParts {
  bool is_negative = false;
  std::string_view base_prefix;
  std::string_view whole_digits;
  std::string_view rest;
  std::size_t group = 3;
};

std::string lay_out(const NumberParts& number, const FormatSpec& spec) {
  std::string prefix;
  if (number.is_negative) {
    prefix += '-';
  } else if (is_one_of(spec.sign, "+ ")) {
    prefix += spec.sign;
  }
  prefix += number.base_prefix;

  std::string body{number.whole_digits};
  if (spec.grouping != 0 && !body.empty()) {
    const std::size_t others = prefix.size() + number.rest.size();
    const bool pads_with_zeros = spec.fill == "0" && spec.align == '=' && spec.width > others;
    body = group_digits(body, spec.grouping, number.group, pads_with_zeros ? spec.width - others : 0);
  }
  return pad(prefix, body.append(number.rest), spec, '>');
}

std::string format_integer(const Value& integer, const FormatSpec& spec) {
  if (spec.type != 0 && !is_one_of(spec.type, "bcdnoxX")) refuse_type(integer, spec.type);
  if (spec.precision || spec.unsigned_zero)
    raise(kinds::value, "the format of an integer takes no precision or 'z'");
  if (spec.type == 'c') {
    if (spec.sign != 0 || spec.alternate) raise(kinds::value, "the format 'c' takes no sign or '#'");
    return pad("", character_of(integer), spec, '>');
  }

  int base = 10;
  if (spec.type == 'b') base = 2;
  if (spec.type == 'o') base = 8;
  if (is_one_of(spec.type, "xX")) base = 16;
  std::string digits = integers::to_text(integers::absolute(integer), base);
  if (spec.type == 'X') digits = to_upper(digits);
  if (digits.size() < spec.least_digits) digits.insert(0, spec.least_digits - digits.size(), '0');

  const std::string base_prefix = spec.alternate && base != 10 ? std::string{'0', spec.type} : "";
  return lay_out({integers::is_negative(integer), base_prefix, digits, "", base == 10 ? 3U : 4U}, spec);
}

std::string print_float(double size, std::chars_format notation, std::size_t precision) {
  // The largest double has 309 whole digits.
  std::string text(precision + 320, '\0');
  const auto end =
      std::to_chars(text.data(), text.data() + text.size(), size, notation, static_cast<int>(precision));
  text.resize(static_cast<std::size_t>(end.ptr - text.data()));
  return text;
}

std::size_t end_of_mantissa(std::string_view text) {
  return std::min(text.find('e'), text.size());
}

// `g`, or no type with a precision, which keeps a digit after the point.
std::string print_general(double size, const FormatSpec& spec) {
  const std::size_t precision = std::max<std::size_t>(spec.precision.value_or(6), 1);
  std::string text = print_float(size, std::chars_format::scientific, precision - 1);
  const long exponent = std::stol(text.substr(end_of_mantissa(text) + 1));
  const long decimals = static_cast<long>(precision) - 1 - exponent;
  const bool is_fixed = exponent >= -4 && decimals >= (spec.type == 0 ? 1 : 0);
  if (is_fixed) text = print_float(size, std::chars_format::fixed, static_cast<std::size_t>(decimals));
  if (spec.alternate || text.find('.') == std::string::npos) return text;

  const std::size_t end = end_of_mantissa(text);
  const std::size_t last = text.find_last_not_of('0', end - 1);
  std::size_t kept = last + 1;
  if (text[last] == '.') kept = is_fixed && spec.type == 0 ? last + 2 : last;
  return text.erase(kept, end - kept);
}

std::string print_size(double size, const FormatSpec& spec) {
  std::string text;
  if (!std::isfinite(size) || (spec.type == 0 && !spec.precision)) {
    floats::append_text(text, size);
  } else if (is_one_of(spec.type, "fF%")) {
    text = print_float(size, std::chars_format::fixed, spec.precision.value_or(6));
  } else if (is_one_of(spec.type, "eE")) {
    text = print_float(size, std::chars_format::scientific, spec.precision.value_or(6));
  } else {
    text = print_general(size, spec);
  }
  if (spec.alternate && std::isfinite(size) && text.find('.') == std::string::npos) {
    text.insert(end_of_mantissa(text), ".");
  }
  return text;
}

std::string format_float(const Value& value, const FormatSpec& spec) {
  if (spec.type != 0 && !is_one_of(spec.type, "eEfFgGn%")) refuse_type(value, spec.type);
  const double number = to_double(value) * (spec.type == '%' ? 100 : 1);
  std::string text = print_size(std::abs(number), spec);
  const bool shows_zero = std::isfinite(number) && text.find_first_of("123456789") >= end_of_mantissa(text);
  if (is_one_of(spec.type, "EFG")) text = to_upper(text);
  if (spec.type == '%') text += '%';

  const bool is_negative = std::signbit(number) && !std::isnan(number) && !(spec.unsigned_zero && shows_zero);
  const std::string_view all = text;
  const std::size_t whole = std::min(all.find_first_not_of(decimal_digits), all.size());
  return lay_out({is_negative, "", all.substr(0, whole), all.substr(whole)}, spec);
}

std::string escape_non_ascii(std::string_view text) {
  std::string escaped;
  for (std::size_t offset = 0; offset < text.size();) {
    const auto code = static_cast<std::uint32_t>(next_code_point(text, offset));
    if (code < 0x80) {
      escaped += static_cast<char>(code);
    } else {
      escaped += code <= 0xFFFF ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
    }
    limits::check_string(escaped.size());
  }
  return escaped;
}

}  // namespace

std::string apply_format(const Value& value, const FormatSpec& spec) {
  if (!value.is_number()) return format_text(value, spec);
  if (spec.grouping != 0 && is_one_of(spec.type, spec.grouping == ',' ? "bcnoxX" : "cn")) {
    raise(kinds::value, "cannot use '{}' with the format '{}'", spec.grouping, spec.type);
  }
  if (value.is(Tag::Float) || is_one_of(spec.type, "eEfFgG%")) return format_float(value, spec);
  return format_integer(value, spec);
}

std::optional<std::size_t> take_count(std::string_view& text) {
  std::optional<std::size_t> count;
  while (const char digit = take_one_of(text, decimal_digits)) {
    count = (count.value_or(0) * 10) + static_cast<std::size_t>(digit - '0');
    limits::check_string(*count);
  }
  return count;
}

char take_one_of(std::string_view& text, std::string_view choices) {
  if (text.empty() || !is_one_of(text.front(), choices)) return 0;
  const char taken = text.front();
  text.remove_prefix(1);
  return taken;
}

std::string convert_to_text(const Value& value, char conversion) {
  if (conversion == 's') return display(value);
  return conversion == 'r' ? represent(value) : escape_non_ascii(represent(value));
}

std::string character_of(const Value& code) {
  const std::int64_t number = integers::saturate(code);
  if (number < 0 || number > 0x10FFFF || (number >= 0xD800 && number <= 0xDFFF)) {
    raise(kinds::value, "{} is not the code of a Unicode character", abbreviate(code));
  }
  std::string text;
  append_code_point(text, static_cast<char32_t>(number));
  return text;
}

}  // namespace nexa
