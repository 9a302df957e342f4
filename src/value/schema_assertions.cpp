#include "value/schema_assertions.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"
#include "value/display.h"
#include "value/fields.h"
#include "value/integer.h"
#include "value/limits.h"
#include "value/operators.h"

namespace nexa::schema {
namespace {

using Problems = std::vector<std::string>;

std::string_view json_type(const Value& value) {
  if (value.is_null()) return "null";
  if (value.is(Tag::Bool)) return "boolean";
  if (value.is_integer() || (value.is(Tag::Float) && std::isfinite(value.as_float()))) return "number";
  if (value.is(Tag::String)) return "string";
  if (value.is_sequence()) return "array";
  return value.is(Tag::Map) ? "object" : "value";
}

// A number as it is written: `digits` times ten to the power `exponent`.
struct Decimal {
  Value digits;
  long exponent = 0;
};

Decimal to_decimal(const Value& number) {
  if (number.is_integer()) return {number};
  const std::string text = display(std::abs(number.as_float()));
  const auto [mantissa, exponent] = cut(text, "e");
  const auto [whole, fraction] = cut(mantissa, ".");
  return {parse_integer(std::string{whole}.append(fraction)),
          (exponent.empty() ? 0 : std::stol(std::string{exponent})) - std::ssize(fraction)};
}

// In decimal, because 19.99 is no multiple of 0.01 in binary.
bool is_multiple(const Value& number, const Value& unit) {
  const Decimal dividend = to_decimal(number);
  const Decimal divisor = to_decimal(unit);
  const auto scale = [&](const Decimal& decimal) {
    return multiply(decimal.digits,
                    integers::power(10, decimal.exponent - std::min(dividend.exponent, divisor.exponent)));
  };
  return !is_true(modulo(scale(dividend), scale(divisor)));
}

void check_number(const Node& node, const Value& number, Problems& problems) {
  const auto check = [&](const Value& bound, std::string_view wording, auto holds) {
    if (bound.is_null() || holds(bound)) return;
    problems.push_back(fmt::format("expected {} {}, got {}", wording, abbreviate(bound), abbreviate(number)));
  };
  check(node.minimum, "at least", [&](const Value& bound) { return std::is_gteq(compare(number, bound)); });
  check(node.maximum, "at most", [&](const Value& bound) { return std::is_lteq(compare(number, bound)); });
  check(node.exclusive_minimum, "more than",
        [&](const Value& bound) { return std::is_gt(compare(number, bound)); });
  check(node.exclusive_maximum, "less than",
        [&](const Value& bound) { return std::is_lt(compare(number, bound)); });
  check(node.multiple_of, "a multiple of",
        [&](const Value& unit) { return json_type(number) == "number" && is_multiple(number, unit); });
}

// Makes map keys that are equal when the values are, so that repeats are found in linear time.
class KeyMaker {
 public:
  Value key_for(const Value& original, std::size_t depth) {
    if (depth == limits::nesting) limits::refuse_nesting("check");
    // Each item seen is copied, so this bounds the memory for a value that shares its parts.
    limits::check_container(weight_ += 4);
    Value value = as_json(original);
    if (value.tag() <= Tag::String) return value;

    std::vector<Value> parts{value.is_sequence()};
    if (value.is_sequence()) {
      for (const Value& item : value.items()) parts.push_back(key_for(item, depth + 1));
    } else if (value.is(Tag::Map)) {
      for (const auto& [name, item] : value.as_map())
        parts.push_back(make_tuple({display(name), key_for(item, depth + 1)}));
      std::ranges::sort(parts.begin() + 1, parts.end(), {},
                        [](const Value& part) { return part.items()[0].text(); });
    } else {
      parts.emplace_back(display(value));
    }
    return make_tuple(std::move(parts));
  }

 private:
  std::size_t weight_ = 0;
};

std::string check_unique(const std::vector<Value>& items) {
  KeyMaker keys;
  Map first_positions;
  for (std::size_t position = 0; position < items.size(); ++position) {
    Value& first = first_positions.slot(keys.key_for(items[position], 0));
    if (!first.is_null())
      return fmt::format("expected no repeats, but items {} and {} are equal", first.as_int(), position);
    first = position;
  }
  return "";
}

void check_names(const Node& node, const Map& object, Problems& problems) {
  for (const Value& name : node.required) {
    if (object.find(name) == nullptr) problems.push_back("missing the required property " + abbreviate(name));
  }
  for (const auto& [trigger, names] : node.dependent_required) {
    if (object.find(trigger) == nullptr) continue;
    for (const Value& name : names) {
      if (object.find(name) != nullptr) continue;
      problems.push_back(
          fmt::format("missing the property {}, which {} requires", abbreviate(name), abbreviate(trigger)));
    }
  }
}

std::string describe_wrong_choice(const Value& value, const Value& choices) {
  constexpr std::size_t room_for_choices = 400;
  if (choices.items().size() == 1)
    return fmt::format("expected {}, got {}", abbreviate(choices.items()[0]), abbreviate(value));
  return fmt::format("expected one of {}, got {}", abbreviate(choices, room_for_choices), abbreviate(value));
}

}  // namespace

Value as_json(const Value& value) {
  return struct_as_map(unwrap_success(value));
}

bool has_any_type(const Value& value, const std::vector<std::string>& types) {
  const std::string_view actual = json_type(value);
  const bool is_whole =
      actual == "number" && (value.is_integer() || std::trunc(value.as_float()) == value.as_float());
  return types.empty() || std::ranges::any_of(types, [&](const std::string& type) {
           return type == actual || (is_whole && type == "integer");
         });
}

std::string describe_wrong_type(const Value& value, const std::vector<std::string>& types) {
  std::vector<std::string> wanted;
  for (const std::string& type : types) {
    const bool takes_an = type == "integer" || type == "array" || type == "object";
    wanted.push_back(type == "null" ? type : (takes_an ? "an " : "a ") + type);
  }
  if (value.is_null()) return fmt::format("expected {}, got null", join(wanted, " or "));
  return fmt::format("expected {}, got the {} {}", join(wanted, " or "), json_type(value), abbreviate(value));
}

std::string check_count(std::size_t count, const Range& range, std::string_view noun) {
  if (count >= range.least && count <= range.most) return "";
  const bool is_short = count < range.least;
  const std::size_t bound = is_short ? range.least : range.most;
  return fmt::format("expected at {} {} {}{}, got {}", is_short ? "least" : "most", bound, noun,
                     bound == 1 ? "" : "s", count);
}

std::vector<std::string> check_assertions(const Node& node, const Value& value) {
  Problems problems;
  const auto add = [&](std::string problem) {
    if (!problem.empty()) problems.push_back(std::move(problem));
  };
  for (const Value& choices : node.choices) {
    if (!contains(choices, value)) add(describe_wrong_choice(value, choices));
  }
  if (value.is_number()) {
    check_number(node, value, problems);
  } else if (value.is(Tag::String)) {
    add(check_count(value.as_string().length(), node.length, "character"));
    if (node.pattern && !node.pattern->regex.find(value.text())) {
      add(fmt::format("expected a string matching {}, got {}", abbreviate(node.pattern->source, 200),
                      abbreviate(value)));
    }
  } else if (value.is_sequence()) {
    add(check_count(value.items().size(), node.item_count, "item"));
    if (node.unique_items) add(check_unique(value.items()));
  } else if (value.is(Tag::Map)) {
    add(check_count(value.as_map().size(), node.property_count, "key"));
    check_names(node, value.as_map(), problems);
  }
  return problems;
}

}  // namespace nexa::schema
