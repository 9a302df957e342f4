#include "value/letters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "support/unicode.h"
#include "value/limits.h"

namespace nexa::letters {
namespace {

enum class Case : std::uint8_t { None, Lower, Upper, Title };

constexpr char32_t dotted_capital_i = U'İ';
constexpr char32_t capital_sigma = U'Σ';

const utf8proc_property_t& properties(char32_t code_point) {
  return *utf8proc_get_property(static_cast<utf8proc_int32_t>(code_point));
}

bool in_categories(char32_t code_point, utf8proc_category_t first, utf8proc_category_t last) {
  const auto category = properties(code_point).category;
  return category >= first && category <= last;
}

char32_t convert(utf8proc_int32_t (*mapping)(utf8proc_int32_t), char32_t code_point) {
  return static_cast<char32_t>(mapping(static_cast<utf8proc_int32_t>(code_point)));
}

std::u32string expand(char32_t code_point, int options) {
  // The longest expansion in Unicode has 18 code points.
  std::array<utf8proc_int32_t, 18> parts{};
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code_point), parts.data(),
                                             parts.size(), static_cast<utf8proc_option_t>(options), nullptr);
  return {parts.begin(), parts.begin() + std::clamp<utf8proc_ssize_t>(count, 0, parts.size())};
}

Case case_of(char32_t code_point) {
  switch (properties(code_point).category) {
    case UTF8PROC_CATEGORY_LL: return Case::Lower;
    case UTF8PROC_CATEGORY_LU: return Case::Upper;
    case UTF8PROC_CATEGORY_LT: return Case::Title;
    default: break;
  }
  // Roman numerals and circled letters have a case, though they are not letters.
  if (convert(utf8proc_tolower, code_point) != code_point) return Case::Upper;
  return convert(utf8proc_toupper, code_point) != code_point ? Case::Lower : Case::None;
}

bool has_only_case(std::string_view text, Case wanted) {
  bool found = false;
  for (std::size_t offset = 0; offset < text.size();) {
    const Case actual = case_of(next_code_point(text, offset));
    if (actual != wanted && actual != Case::None) return false;
    found = found || actual == wanted;
  }
  return found;
}

// utf8proc maps one letter to one. Those with a longer capital, such as ß and ﬁ, also fold to several.
void append_capital(std::string& out, char32_t code_point, Case wanted) {
  const Case actual = case_of(code_point);
  const std::u32string parts = expand(code_point, UTF8PROC_CASEFOLD);
  const char32_t title_form = convert(utf8proc_totitle, code_point);
  if (parts.size() == 1 || actual == Case::Upper ||
      (wanted == Case::Title && case_of(title_form) == Case::Title)) {
    return append_code_point(out, wanted == Case::Title ? title_form : convert(utf8proc_toupper, code_point));
  }
  bool has_capital = false;
  for (const char32_t part : parts) {
    append_code_point(out, wanted == Case::Title && has_capital ? part : convert(utf8proc_toupper, part));
    has_capital = has_capital || case_of(part) != Case::None;
  }
}

bool is_ignored_by_case(char32_t code_point) {
  return in_categories(code_point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MN) ||
         std::u32string_view{U"'’.:"}.find(code_point) != std::u32string_view::npos;
}

bool starts_with_cased(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const char32_t code_point = next_code_point(text, offset);
    if (!is_ignored_by_case(code_point)) return case_of(code_point) != Case::None;
  }
  return false;
}

// `choose` gets the offset of a character and the case of the one before, and says what case it takes.
template <class Choose>
std::string recase(std::string_view text, const Choose& choose) {
  std::string out;
  Case previous = Case::None;
  bool in_word = false;
  for (std::size_t offset = 0; offset < text.size();) {
    const Case wanted = choose(offset, previous);
    const char32_t code_point = next_code_point(text, offset);
    if (wanted != Case::Lower) {
      append_capital(out, code_point, wanted);
    } else if (code_point == dotted_capital_i) {
      out += "i\u0307";
    } else if (code_point == capital_sigma && in_word && !starts_with_cased(text.substr(offset))) {
      out += "ς";
    } else {
      append_code_point(out, convert(utf8proc_tolower, code_point));
    }
    limits::check_string(out.size());
    previous = case_of(code_point);
    if (!is_ignored_by_case(code_point)) in_word = previous != Case::None;
  }
  return out;
}

}  // namespace

bool is_wide_space(char32_t code_point) {
  return code_point == 0x85 || in_categories(code_point, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_alphabetic(char32_t code_point) {
  if (code_point < 0x80) return (code_point | 0x20U) >= 'a' && (code_point | 0x20U) <= 'z';
  return in_categories(code_point, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool is_digit(char32_t code_point) {
  if (code_point < 0x80) return code_point >= '0' && code_point <= '9';
  const auto category = properties(code_point).category;
  if (category != UTF8PROC_CATEGORY_NO) return category == UTF8PROC_CATEGORY_ND;
  // Such as ² and ①.
  const std::u32string plain = expand(code_point, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
  return plain.size() == 1 && plain.front() >= '0' && plain.front() <= '9';
}

bool is_alphanumeric(char32_t code_point) {
  return is_alphabetic(code_point) || in_categories(code_point, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_upper(std::string_view text) {
  return has_only_case(text, Case::Upper);
}

bool is_lower(std::string_view text) {
  return has_only_case(text, Case::Lower);
}

std::string upper(std::string_view text) {
  return recase(text, [](std::size_t /*offset*/, Case /*previous*/) { return Case::Upper; });
}

std::string lower(std::string_view text) {
  return recase(text, [](std::size_t /*offset*/, Case /*previous*/) { return Case::Lower; });
}

std::string fold(std::string_view text) {
  std::string out;
  for (std::size_t offset = 0; offset < text.size();) {
    for (const char32_t part : expand(next_code_point(text, offset), UTF8PROC_CASEFOLD))
      append_code_point(out, part);
    limits::check_string(out.size());
  }
  return out;
}

std::string title(std::string_view text) {
  return recase(text, [](std::size_t /*offset*/, Case previous) {
    return previous == Case::None ? Case::Title : Case::Lower;
  });
}

std::string capitalize(std::string_view text) {
  return recase(
      text, [](std::size_t offset, Case /*previous*/) { return offset == 0 ? Case::Title : Case::Lower; });
}

}  // namespace nexa::letters
