#include "vm/builtins/shared.h"

#include <algorithm>

#include "value/integer.h"
#include "value/letters.h"
#include "value/operators.h"
#include "vm/machine/machine.h"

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
  const Chunk* chunk = chunk_of(function);
  const bool is_direct = chunk != nullptr && chunk->parameter_count == 1;
  std::vector<Value> results;
  results.reserve(sequence.items().size());
  for (Value item : sequence.items()) {
    if (is_direct) {
      // As `Fiber::call` does, without its three allocations.
      const Machine::Suspension returned = fiber.machine().call_closure(function, {&item, 1});
      co_await returned;
      results.push_back(std::move(fiber.machine().completion()).unwrap());
    } else {
      results.push_back(co_await call_with(fiber, function, item));
    }
  }
  co_return make_list(std::move(results));
}

Routine<Value> keep_each(Fiber& fiber, Value function, Value sequence) {
  Value verdicts = sequence;
  if (!function.is_null()) verdicts = co_await map_each(fiber, function, sequence);
  std::vector<Value> kept;
  for (std::size_t position = 0; position < sequence.items().size(); ++position) {
    if (is_true(verdicts.items()[position])) kept.push_back(sequence.items()[position]);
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
