#include "stdlib/templates/filters.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>
#include <vector>

#include "run/effect.h"
#include "stdlib/moment.h"
#include "support/percent.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/floats.h"
#include "value/format.h"
#include "value/json.h"
#include "value/letters.h"
#include "value/limits.h"
#include "value/operators.h"
#include "vm/builtins/shared.h"

namespace nexa::stdlib {
namespace {

using templates::Filter;
using templates::FilterCall;

constexpr auto html_entities = [] {
  std::array<std::string_view, 256> entities{};
  entities.fill("");
  entities['&'] = "&amp;";
  entities['<'] = "&lt;";
  entities['>'] = "&gt;";
  entities['"'] = "&quot;";
  entities['\''] = "&#x27;";
  return entities;
}();

Value as_text(const Value& value) {
  if (value.is(Tag::String)) return value;
  return value.is_null() ? Value{""} : Value{display(value)};
}

std::string_view text_argument(const FilterCall& call, std::string_view otherwise) {
  return call.arguments.empty() ? otherwise : call.arguments.front().text;
}

std::size_t count_argument(const FilterCall& call, std::size_t otherwise) {
  return call.arguments.empty() ? otherwise
                                : static_cast<std::size_t>(call.arguments.front().as_integer().value());
}

[[noreturn]] void refuse(const FilterCall& call, std::string_view needed, const Value& value) {
  raise(kinds::template_error, "the filter `{}` needs {}, but got {}", call.callee->name, needed,
        abbreviate(value));
}

// Text.

Value replace(std::string_view text, std::string_view old_text, std::string_view new_text) {
  if (old_text.empty()) return text;
  const std::vector<std::string_view> parts = split(text, old_text);
  limits::check_string(limits::times(parts.size() - 1, new_text.size()));
  return join(parts, new_text);
}

Value strip_tags(std::string_view text) {
  std::string kept;
  for (std::size_t open = 0; (open = text.find('<')) != text.npos && open + 1 < text.size();) {
    // As in HTML, `a < b` begins no tag.
    const char first = text[open + 1];
    const bool is_tag =
        std::isalpha(static_cast<unsigned char>(first)) != 0 || first == '/' || first == '!' || first == '?';
    const std::size_t last = is_tag ? text.find('>', open) : open;
    if (last == text.npos) break;
    kept += text.substr(0, is_tag ? open : open + 1);
    text.remove_prefix(last + 1);
  }
  return kept.append(text);
}

Value truncate(const Value& text, std::size_t characters) {
  const String& string = text.as_string();
  if (string.length() <= characters) return text;
  return std::string{string.view().substr(0, string.offset_of(characters))} + "...";
}

std::size_t count_lines(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n')) +
         (text.empty() || text.ends_with('\n') ? 0 : 1);
}

Value indent(std::string_view text, std::size_t spaces) {
  limits::check_string(limits::times(count_lines(text), spaces));
  std::string indented;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    indented.append(spaces, ' ').append(text.substr(0, size));
    text.remove_prefix(size);
  }
  return indented;
}

std::size_t count_words(std::string_view text) {
  std::size_t count = 0;
  bool is_in_word = false;
  for (std::size_t offset = 0; offset < text.size();) {
    const bool was_in_word = std::exchange(is_in_word, !letters::is_space(next_code_point(text, offset)));
    if (is_in_word && !was_in_word) ++count;
  }
  return count;
}

Value escape(std::string_view text) {
  std::string escaped;
  append_html_escaped(escaped, text);
  return escaped;
}

// Lists, and text as a list of characters.

std::size_t length_of(const Value& value) {
  if (value.is_sequence()) return value.items().size();
  return value.is(Tag::Map) ? value.as_map().size() : as_text(value).as_string().length();
}

Value as_sequence(const FilterCall& call, const Value& value) {
  if (value.is(Tag::Map)) refuse(call, "a list or text", value);
  return value.is_sequence() ? value : as_text(value);
}

Value item_at(const Value& sequence, int index) {
  return length_of(sequence) == 0 ? Value{} : get_index(sequence, index);
}

Value slice(const FilterCall& call, const Value& sequence) {
  const Value end = call.arguments.size() > 1 ? Value{call.arguments[1].as_integer().value()} : Value{};
  return get_slice(sequence, call.arguments[0].as_integer().value(), end, {});
}

const std::vector<Value>& as_items(const FilterCall& call, const Value& value) {
  if (!value.is_sequence()) refuse(call, "a list", value);
  return value.items();
}

Value sort(std::vector<Value> items) {
  std::ranges::stable_sort(items,
                           [](const Value& left, const Value& right) { return compare(left, right) < 0; });
  return make_list(std::move(items));
}

Value unique(const std::vector<Value>& items) {
  Value seen = make_map();
  std::vector<Value> kept;
  for (const Value& item : items) {
    const bool is_key = item.is_number() || item.is(Tag::String);
    Value& mark = seen.own_map().slot(is_key ? item : make_tuple({represent(item)}));
    if (std::exchange(mark, true).is_null()) kept.push_back(item);
  }
  return make_list(std::move(kept));
}

Value join_items(const std::vector<Value>& items, std::string_view separator) {
  std::string joined;
  for (const Value& item : items) {
    if (&item != items.data()) joined += separator;
    append_shown(joined, item);
    limits::check_string(joined.size());
  }
  return joined;
}

// Numbers.

Value as_number(const FilterCall& call, const Value& value) {
  Value number = number_in(value);
  if (number.is_null()) refuse(call, "a number", value);
  return number;
}

Value with_decimals(const Value& number, std::size_t decimals) {
  // An integer keeps the digits that a float would lose.
  if (!number.is_integer()) return format_value(number, fmt::format(".{}f", decimals));
  limits::check_string(decimals);
  return display(number) + (decimals == 0 ? "" : ".") + std::string(decimals, '0');
}

Value round_to_integer(const FilterCall& call, const Value& number) {
  if (number.is_integer()) return number;
  if (!std::isfinite(number.as_float())) refuse(call, "a finite number", number);
  const double whole =
      call.callee->filter == Filter::Ceil ? std::ceil(number.as_float()) : std::floor(number.as_float());
  return parse_json(fmt::format("{:.0f}", whole + 0.0));
}

Value date(run::Task& task, const FilterCall& call, const Value& number) {
  constexpr double first_second = -62'135'596'800;
  constexpr double last_second = 253'402'300'799;
  const double seconds = to_double(number);
  if (std::isnan(seconds) || seconds < first_second || seconds > last_second)
    refuse(call, "Unix seconds of a year from 1 to 9999", number);
  const std::chrono::microseconds since_1970{std::llround(seconds * 1e6)};
  const Value zone = run::observe(task, "std.template.date", make_map({{"seconds", number}}), [&] {
    const Moment local = Moment::local(since_1970);
    return make_map({{"offset", local.offset.value().count()}, {"zone", repair_utf8(local.zone_name)}});
  });
  const std::chrono::seconds offset{member(zone, "offset").as_int()};
  const Moment moment{since_1970 + offset, offset, std::string{member_text(zone, "zone")}};
  return moment.format(text_argument(call, "%Y-%m-%d"));
}

bool is_blank(const Value& value) {
  return value.is_null() || ((value.is(Tag::String) || value.is_sequence()) && !is_true(value));
}

Value or_default(const FilterCall& call, const Value& value) {
  if (!is_blank(value)) return value;
  Value text = text_argument(call, "");
  if (call.arguments.empty() || call.arguments.front().is_quoted) return text;
  // A number stays as it was written, so `default(0.50)` keeps its zero.
  const Value number = number_in(text);
  return !number.is_null() && display(number) == text.text() ? number : text;
}

// Each of these passes on a missing value, such as an empty cell, for a later `default` to see.
Value apply_to_present(run::Task& task, const FilterCall& call, const Value& value) {
  switch (call.callee->filter) {
    case Filter::Upper: return letters::upper(as_text(value).text());
    case Filter::Lower: return letters::lower(as_text(value).text());
    case Filter::Capitalize: return letters::capitalize(as_text(value).text());
    case Filter::Trim: return vm::builtins::strip_space(as_text(value).text());
    case Filter::Replace:
      return replace(as_text(value).text(), call.arguments[0].text, call.arguments[1].text);
    case Filter::StripTags: return strip_tags(as_text(value).text());
    case Filter::Truncate: return truncate(as_text(value), count_argument(call, 100));
    case Filter::Indent: return indent(as_text(value).text(), count_argument(call, 2));
    case Filter::UrlEncode: return percent_encode(as_text(value).text(), "/");
    case Filter::Escape: return escape(as_text(value).text());
    case Filter::First: return item_at(as_sequence(call, value), 0);
    case Filter::Last: return item_at(as_sequence(call, value), -1);
    case Filter::Reverse: return get_slice(as_sequence(call, value), {}, {}, -1);
    case Filter::Slice: return slice(call, as_sequence(call, value));
    case Filter::Sort: return sort(as_items(call, value));
    case Filter::Unique: return unique(as_items(call, value));
    case Filter::Join: return join_items(as_items(call, value), text_argument(call, ","));
    case Filter::Number: return with_decimals(as_number(call, value), count_argument(call, 2));
    case Filter::Ceil:
    case Filter::Floor: return round_to_integer(call, as_number(call, value));
    case Filter::Date: return date(task, call, as_number(call, value));
    case Filter::Abs: {
      const Value number = as_number(call, value);
      if (number.is(Tag::Float)) return std::abs(number.as_float());
      return compare(number, 0) < 0 ? negate(number) : number;
    }
    default: return value;
  }
}

}  // namespace

Value apply_filter(run::Task& task, const FilterCall& call, const Value& value) {
  switch (call.callee->filter) {
    case Filter::Default: return or_default(call, value);
    case Filter::Json: return to_json(value, spaced_json);
    case Filter::Length: return length_of(value);
    case Filter::WordCount: return count_words(as_text(value).text());
    case Filter::LineCount: return count_lines(as_text(value).text());
    default: break;
  }
  const bool is_missing = value.is_null() || (value.is(Tag::String) && value.text().empty());
  return is_missing ? value : apply_to_present(task, call, value);
}

void append_shown(std::string& out, const Value& value) {
  if (!value.is_null()) append_display(out, value);
}

void append_html_escaped(std::string& out, std::string_view text) {
  std::size_t done = 0;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const std::string_view entity = html_entities[static_cast<unsigned char>(text[offset])];
    if (entity.empty()) continue;
    out.append(text.substr(done, offset - done)).append(entity);
    done = offset + 1;
  }
  out.append(text.substr(done));
}

Value number_in(const Value& value) {
  if (!value.is(Tag::String)) return value.is_number() ? value : Value{};
  const std::string_view text = trim(value.text());
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (!digits.empty() && digits.find_first_not_of("0123456789") == digits.npos)
    return digits.size() == text.size() ? parse_integer(digits) : negate(parse_integer(digits));
  const std::optional<double> number = floats::parse(text);
  return number && std::isfinite(*number) ? Value{*number} : Value{};
}

}  // namespace nexa::stdlib
