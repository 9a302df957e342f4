#include <algorithm>

#include "value/display.h"
#include "value/floats.h"
#include "value/format.h"
#include "value/integer.h"
#include "value/limits.h"
#include "value/operators.h"

namespace nexa {
namespace {

[[noreturn]] void refuse_operands(std::string_view symbol, const Value& left, const Value& right) {
  raise(kinds::type, "unsupported operand types for {}: {} and {}", symbol, type_name(left),
        type_name(right));
}

void expect_numbers(std::string_view symbol, const Value& left, const Value& right) {
  if (!left.is_number() || !right.is_number()) refuse_operands(symbol, left, right);
}

bool are_integers(const Value& left, const Value& right) {
  return left.is_integer() && right.is_integer();
}

// `suffix` is a copy so that `left` counts as shared when the two are one.
void append_items(Value& left, const Value suffix) {  // NOLINT(performance-unnecessary-value-param)
  const std::vector<Value>& added = suffix.items();
  const std::size_t size = left.as_list().size() + added.size();
  limits::check_container(size);
  if (left.is_shared()) {
    std::vector<Value> joined;
    joined.reserve(size);
    joined.insert(joined.end(), left.items().begin(), left.items().end());
    left = left.is(Tag::List) ? make_list(std::move(joined)) : make_tuple(std::move(joined));
  }
  left.own_list().extend(added);
}

Value repeat_text(std::string_view text, std::size_t count) {
  const std::size_t size = limits::times(count, text.size());
  limits::check_string(size);
  std::string repeated{text.substr(0, size)};
  repeated.reserve(size);
  while (repeated.size() < size) repeated.append(repeated, 0, size - repeated.size());
  return repeated;
}

Value repeat(const Value& sequence, const Value& times) {
  const auto count = static_cast<std::size_t>(std::max<std::int64_t>(integers::saturate(times), 0));
  if (sequence.is(Tag::String)) return repeat_text(sequence.text(), count);

  const std::size_t size = limits::times(count, sequence.items().size());
  limits::check_container(size);
  std::vector<Value> items;
  items.reserve(size);
  while (items.size() < size) {
    for (const Value& item : sequence.items()) items.push_back(item);
  }
  return sequence.is(Tag::List) ? make_list(std::move(items)) : make_tuple(std::move(items));
}

bool can_repeat(const Value& sequence, const Value& times) {
  return (sequence.is(Tag::String) || sequence.is_sequence()) && times.is_integer();
}

}  // namespace

double to_double(const Value& number) {
  if (number.is(Tag::Float)) return number.as_float();
  if (number.is(Tag::Int)) return static_cast<double>(number.as_int());
  if (number.is(Tag::BigInt)) return integers::ratio(number, 1);
  raise(kinds::type, "expected a number, not {}", type_name(number));
}

void add_to(Value& left, const Value& right) {
  if (left.is(Tag::String)) {
    right.is(Tag::String) ? left.append_text(right.text()) : left.append_text(display(right));
  } else if (right.is(Tag::String)) {
    std::string joined = display(left);
    append_display(joined, right);
    left = joined;
  } else if (left.is_sequence() && left.tag() == right.tag()) {
    append_items(left, right);
  } else if (are_integers(left, right)) {
    left = integers::add(left, right);
  } else {
    expect_numbers("+", left, right);
    left = to_double(left) + to_double(right);
  }
}

Value subtract(const Value& left, const Value& right) {
  if (are_integers(left, right)) return integers::subtract(left, right);
  expect_numbers("-", left, right);
  return to_double(left) - to_double(right);
}

Value multiply(const Value& left, const Value& right) {
  if (are_integers(left, right)) return integers::multiply(left, right);
  if (can_repeat(left, right)) return repeat(left, right);
  if (can_repeat(right, left)) return repeat(right, left);
  expect_numbers("*", left, right);
  return to_double(left) * to_double(right);
}

Value divide(const Value& left, const Value& right) {
  expect_numbers("/", left, right);
  if (!is_true(right)) raise(kinds::zero_division, "division by zero");
  if (are_integers(left, right)) return integers::ratio(left, right);
  return to_double(left) / to_double(right);
}

Value modulo(const Value& left, const Value& right) {
  if (left.is(Tag::String)) return format_percent(left.text(), right);
  expect_numbers("%", left, right);
  if (!is_true(right)) raise(kinds::zero_division, "modulo by zero");
  if (are_integers(left, right)) return integers::divide(left, right).remainder;
  return floats::divide(to_double(left), to_double(right)).remainder;
}

Value negate(const Value& operand) {
  if (operand.is(Tag::Float)) return -operand.as_float();
  if (operand.is_integer()) return integers::subtract(0, operand);
  raise(kinds::type, "unsupported operand type for -: {}", type_name(operand));
}

}  // namespace nexa
