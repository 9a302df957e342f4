#include "web/options.h"

#include <algorithm>

#include "support/text.h"
#include "value/display.h"

namespace nexa::web {

std::string Options::text(std::string_view name, const std::string& usual) {
  const Value value = take(name);
  if (!value.is_null() && !value.is(Tag::String)) refuse(name, "a string");
  return value.is_null() ? usual : std::string{value.text()};
}

std::vector<std::string> Options::texts(std::string_view name, std::vector<std::string> usual) {
  const Value value = take(name);
  if (value.is_null()) return usual;
  std::vector<std::string> items;
  for (const Value& item : value.is_sequence() ? value.items() : std::vector{value}) {
    if (!item.is(Tag::String)) refuse(name, "a list of strings");
    items.emplace_back(item.text());
  }
  return items;
}

bool Options::flag(std::string_view name, bool usual) {
  const Value value = take(name);
  if (!value.is_null() && !value.is(Tag::Bool)) refuse(name, "true or false");
  return value.is_null() ? usual : value.as_bool();
}

std::int64_t Options::seconds(std::string_view name, std::int64_t usual) {
  const Value value = take(name);
  if (value.is_null()) return usual;
  if (!value.is(Tag::Int) || value.as_int() < 0 || value.as_int() > longest_seconds)
    refuse(name, "a whole number of seconds, up to 100 years");
  return value.as_int();
}

void Options::refuse_others() const {
  for (const auto& [key, value] : map_.as_map()) {
    if (!key.is(Tag::String) || std::ranges::count(asked_, key.text()) == 0)
      raise(kinds::value, "{} has no setting {}; it has {}", owner_, abbreviate(key), join(asked_, ", "));
  }
}

Value Options::take(std::string_view name) {
  asked_.push_back(name);
  return member(map_, name);
}

void Options::refuse(std::string_view name, std::string_view wanted) const {
  raise(kinds::type, "`{}` of {} must be {}", name, owner_, wanted);
}

}  // namespace nexa::web
