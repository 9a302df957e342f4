#include "vm/builtins/shared.h"

#include <algorithm>

#include "value/integer.h"
#include "value/letters.h"
#include "value/operators.h"
#include "vm/fiber.h"

namespace nexa::vm::builtins {

std::size_t to_count(const Value& integer) {
  return static_cast<std::size_t>(std::max<std::int64_t>(integers::saturate(integer), 0));
}

std::size_t clamp_bound(const Value& bound, std::size_t size, std::size_t if_null) {
  if (bound.is_null()) return if_null;
  const auto length = static_cast<std::int64_t>(size);
  const std::int64_t index = integers::saturate(bound);
  return static_cast<std::size_t>(std::clamp<std::int64_t>(index < 0 ? index + length : index, 0, length));
}

std::string_view strip_space(std::string_view text) {
  return strip_back(strip_front(text, letters::is_space), letters::is_space);
}

Value make_pair(Value first, Value second) {
  std::vector<Value> items(2);
  items[0] = std::move(first);
  items[1] = std::move(second);
  return make_tuple(std::move(items));
}

Routine<Value> call_with(Fiber& fiber, const Value& function, const Value& argument) {
  return fiber.call(function, {argument});
}

Routine<Value> map_each(Fiber& fiber, Value function, Value sequence) {
  std::vector<Value> results;
  results.reserve(sequence.items().size());
  for (const Value& item : sequence.items()) results.push_back(co_await call_with(fiber, function, item));
  co_return make_list(std::move(results));
}

Routine<Value> keep_each(Fiber& fiber, Value function, Value sequence) {
  std::vector<Value> kept;
  for (const Value& item : sequence.items()) {
    Value verdict = item;
    if (!function.is_null()) verdict = co_await call_with(fiber, function, item);
    if (is_true(verdict)) kept.push_back(item);
  }
  co_return make_list(std::move(kept));
}

char32_t previous_code_point(std::string_view text, std::size_t& offset) {
  --offset;
  while ((static_cast<unsigned char>(text[offset]) & 0xC0) == 0x80) --offset;
  std::size_t start = offset;
  return next_code_point(text, start);
}

}  // namespace nexa::vm::builtins
