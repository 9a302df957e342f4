#include "agent/properties.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::agent {

std::string Properties::text(std::string_view name) const {
  const Value value = get(name);
  return value.is_null() ? std::string{} : display(value);
}

bool Properties::flag(std::string_view name) const {
  const Value value = parsed(name);
  if (!value.is_null() && !value.is(Tag::Bool)) refuse(name, "true or false");
  return is_true(value);
}

std::optional<std::int64_t> Properties::count(std::string_view name, std::int64_t least) const {
  // As good as no limit, and safe to add to.
  constexpr std::int64_t most = std::int64_t{1} << 53;
  const Value value = parsed(name);
  if (value.is_null()) return std::nullopt;
  if (!value.is(Tag::Int) || value.as_int() < least)
    refuse(name, fmt::format("a whole number from {} up", least));
  return std::min(value.as_int(), most);
}

std::optional<double> Properties::number(std::string_view name) const {
  const Value value = parsed(name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number() || !std::isfinite(to_double(value)) || to_double(value) < 0) {
    refuse(name, "a number from 0 up");
  }
  return to_double(value);
}

std::string Properties::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  std::string chosen = to_lower(text(name));
  if (!chosen.empty() && std::ranges::count(choices, chosen) == 0)
    refuse(name, "one of " + join(choices, ", "));
  return chosen;
}

void Properties::refuse(std::string_view name, std::string_view expected) const {
  raise(kinds::value, "`{}` of {} must be {}, but is {}", name, owner_, expected, abbreviate(get(name)));
}

Value Properties::parsed(std::string_view name) const {
  const Value value = get(name);
  return value.is(Tag::String) ? try_parse_json(to_lower(value.text())).value_or(value) : value;
}

}  // namespace nexa::agent
