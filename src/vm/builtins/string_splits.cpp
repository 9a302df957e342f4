#include <algorithm>
#include <array>

#include "value/integer.h"
#include "value/letters.h"
#include "value/limits.h"
#include "value/operators.h"
#include "value/search.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"

namespace nexa::vm::builtins {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// Views come first, so that too many parts are refused before any is copied.
class Parts {
 public:
  std::size_t size() const { return parts_.size(); }

  void add(std::string_view part) {
    limits::check_container(parts_.size() + 1);
    parts_.push_back(part);
  }

  Value in_order() const { return make_list({parts_.begin(), parts_.end()}); }
  Value last_first() const { return make_list({parts_.rbegin(), parts_.rend()}); }

 private:
  std::vector<std::string_view> parts_;
};

bool is_in_word(char32_t code_point) {
  return !letters::is_space(code_point);
}

std::size_t most_splits(const Value& limit) {
  return integers::is_negative(limit) ? nowhere : to_count(limit);
}

std::string_view separator_of(const Value& separator) {
  if (separator.text().empty()) raise(kinds::value, "empty separator");
  return separator.text();
}

Value split_words(std::string_view text, std::size_t limit) {
  Parts parts;
  while (!(text = strip_front(text, letters::is_space)).empty()) {
    const std::string_view rest = parts.size() == limit ? "" : strip_front(text, is_in_word);
    parts.add(text.substr(0, text.size() - rest.size()));
    text = rest;
  }
  return parts.in_order();
}

Value split_words_from_end(std::string_view text, std::size_t limit) {
  Parts parts;
  while (!(text = strip_back(text, letters::is_space)).empty()) {
    const std::string_view rest = parts.size() == limit ? "" : strip_back(text, is_in_word);
    parts.add(text.substr(rest.size()));
    text = rest;
  }
  return parts.last_first();
}

Value split(Arguments arguments) {
  std::string_view text = arguments[0].text();
  const std::size_t limit = most_splits(arguments[2]);
  if (arguments[1].is_null()) return split_words(text, limit);

  const std::string_view separator = separator_of(arguments[1]);
  Parts parts;
  while (parts.size() < limit) {
    const std::size_t found = find_text(text, separator);
    if (found == nowhere) break;
    parts.add(text.substr(0, found));
    text.remove_prefix(found + separator.size());
  }
  parts.add(text);
  return parts.in_order();
}

Value split_from_end(Arguments arguments) {
  std::string_view text = arguments[0].text();
  const std::size_t limit = most_splits(arguments[2]);
  if (arguments[1].is_null()) return split_words_from_end(text, limit);

  const std::string_view separator = separator_of(arguments[1]);
  Parts parts;
  while (parts.size() < limit) {
    const std::size_t found = text.rfind(separator);
    if (found == nowhere) break;
    parts.add(text.substr(found + separator.size()));
    text = text.substr(0, found);
  }
  parts.add(text);
  return parts.last_first();
}

bool is_in_line(char32_t code_point) {
  const bool is_break = (code_point >= '\n' && code_point <= '\r') ||
                        (code_point >= 0x1C && code_point <= 0x1E) || code_point == 0x85 ||
                        code_point == 0x2028 || code_point == 0x2029;
  return !is_break;
}

Value split_lines(Arguments arguments) {
  const bool keeps_ends = is_true(arguments[1]);
  Parts parts;
  for (std::string_view text = arguments[0].text(); !text.empty();) {
    const std::size_t size = text.size() - strip_front(text, is_in_line).size();
    std::size_t end = text.substr(size).starts_with("\r\n") ? size + 1 : size;
    if (end < text.size()) next_code_point(text, end);
    parts.add(text.substr(0, keeps_ends ? end : size));
    text.remove_prefix(end);
  }
  return parts.in_order();
}

Value partition(Arguments arguments) {
  const std::string_view text = arguments[0].text();
  const std::string_view separator = separator_of(arguments[1]);
  const std::size_t found = find_text(text, separator);
  if (found == nowhere) return make_tuple({arguments[0], "", ""});
  return make_tuple({text.substr(0, found), arguments[1], text.substr(found + separator.size())});
}

Value join(Arguments arguments) {
  const std::string_view separator = arguments[0].text();
  const Value sequence = to_sequence(arguments[1]);
  const std::vector<Value>& items = sequence.items();
  if (items.empty()) return "";
  std::size_t size = limits::times(items.size() - 1, separator.size());
  for (const Value& item : items) {
    if (!item.is(Tag::String)) {
      raise(kinds::type, "join() needs strings, but item {} has the type {}", &item - items.data(),
            type_name(item));
    }
    size += item.text().size();
  }
  limits::check_string(size);

  std::string joined;
  joined.reserve(size);
  joined += items.front().text();
  for (const Value& item : std::span{items}.subspan(1)) joined.append(separator).append(item.text());
  return joined;
}

constexpr std::array methods{
    Builtin{{"str.split", "self, sep: str|null = null, maxsplit: int = -1",
             "The parts between separators, or the words."},
            split},
    Builtin{{"str.rsplit", "self, sep: str|null = null, maxsplit: int = -1",
             "As `split`, but counting `maxsplit` from the end."},
            split_from_end},
    Builtin{{"str.splitlines", "self, keepends = false", "The lines."}, split_lines},
    Builtin{{"str.partition", "self, sep: str",
             "What is before the first separator, the separator, and the rest."},
            partition},
    Builtin{{"str.join", "self, iterable", "The strings, with this one between them."}, join},
};

}  // namespace

Builtins string_split_methods() {
  return methods;
}

}  // namespace nexa::vm::builtins
