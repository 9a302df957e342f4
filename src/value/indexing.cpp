#include <algorithm>
#include <array>
#include <bit>

#include "support/unicode.h"
#include "value/display.h"
#include "value/integer.h"
#include "value/limits.h"
#include "value/operators.h"

namespace nexa {
namespace {

struct Stride {
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::size_t count = 0;

  std::size_t at(std::size_t ordinal) const {
    return static_cast<std::size_t>(start + (static_cast<std::int64_t>(ordinal) * step));
  }
};

// The bound is not null.
std::int64_t read_bound(const Value& bound) {
  if (!bound.is_integer()) raise(kinds::type, "a slice takes integers or null, not {}", type_name(bound));
  // Beyond every length, and far from overflowing.
  constexpr std::int64_t farthest = std::int64_t{1} << 40;
  return std::clamp(integers::saturate(bound), -farthest, farthest);
}

Stride resolve_slice(std::size_t size, const Value& start, const Value& stop, const Value& step) {
  const std::int64_t stride = step.is_null() ? 1 : read_bound(step);
  if (stride == 0) raise(kinds::value, "slice step cannot be zero");

  const auto length = static_cast<std::int64_t>(size);
  const std::int64_t lowest = stride < 0 ? -1 : 0;
  const std::int64_t highest = length + lowest;
  const auto resolve = [&](const Value& bound, std::int64_t fallback) {
    if (bound.is_null()) return fallback;
    const std::int64_t index = read_bound(bound);
    return std::clamp(index < 0 ? index + length : index, lowest, highest);
  };
  const std::int64_t first = resolve(start, stride < 0 ? highest : lowest);
  const std::int64_t last = resolve(stop, stride < 0 ? lowest : highest);
  const std::int64_t distance = stride < 0 ? first - last : last - first;
  return {first, stride,
          distance > 0 ? static_cast<std::size_t>(((distance - 1) / std::abs(stride)) + 1) : 0};
}

std::string_view characters(const String& string, std::size_t first, std::size_t count) {
  const std::size_t offset = string.offset_of(first);
  return string.view().substr(offset, string.offset_of(first + count) - offset);
}

std::string_view character_at(const String& string, std::size_t index) {
  const std::string_view rest = string.view().substr(string.offset_of(index));
  return rest.substr(0, std::max(1, std::countl_one(static_cast<unsigned char>(rest.front()))));
}

Value slice_text(const String& string, const Stride& stride) {
  if (stride.step == 1) return characters(string, stride.at(0), stride.count);
  std::string text;
  for (std::size_t ordinal = 0; ordinal < stride.count; ++ordinal)
    text += character_at(string, stride.at(ordinal));
  return text;
}

std::optional<std::size_t> find_position(const Value& index, std::size_t size) {
  const auto length = static_cast<std::int64_t>(size);
  if (!index.is(Tag::Int) || index.as_int() < -length || index.as_int() >= length) return std::nullopt;
  return index.as_int() < 0 ? index.as_int() + length : index.as_int();
}

Value position_error(const Value& index, std::size_t size, std::string_view container_name) {
  if (!index.is_integer()) {
    return make_error(kinds::type,
                      fmt::format("{} indices must be integers, not {}", container_name, type_name(index)));
  }
  return make_error(kinds::index, fmt::format("{} index out of range: the index is {} and the length is {}",
                                              container_name, abbreviate(index), size));
}

}  // namespace

std::size_t resolve_index(const Value& index, std::size_t size, std::string_view container_name) {
  if (const std::optional<std::size_t> position = find_position(index, size)) return *position;
  raise(position_error(index, size, container_name));
}

std::optional<Value> try_get_index(const Value& container, const Value& index) {
  if (container.is_sequence()) {
    if (const auto position = find_position(index, container.as_list().size()))
      return container.as_list()[*position];
  } else if (container.is(Tag::Map)) {
    if (const Value* found = container.as_map().find(index)) return *found;
  } else if (container.is(Tag::String)) {
    if (const auto position = find_position(index, container.as_string().length()))
      return character_at(container.as_string(), *position);
  }
  return std::nullopt;
}

Value absence_error(const Value& container, const Value& index) {
  if (container.is_sequence()) return position_error(index, container.as_list().size(), type_name(container));
  if (container.is(Tag::Map)) return make_error(kinds::key, abbreviate(index));
  if (container.is(Tag::String)) return position_error(index, container.as_string().length(), "string");
  return make_error(kinds::type, fmt::format("a value of type {} cannot be indexed", type_name(container)));
}

Value get_index(const Value& container, const Value& index) {
  if (std::optional<Value> item = try_get_index(container, index)) return std::move(*item);
  raise(absence_error(container, index));
}

Value get_slice(const Value& container, const Value& start, const Value& stop, const Value& step) {
  if (container.is(Tag::String)) {
    return slice_text(container.as_string(),
                      resolve_slice(container.as_string().length(), start, stop, step));
  }
  if (!container.is_sequence())
    raise(kinds::type, "a value of type {} cannot be sliced", type_name(container));

  const Stride stride = resolve_slice(container.items().size(), start, stop, step);
  std::vector<Value> items;
  items.reserve(stride.count);
  for (std::size_t ordinal = 0; ordinal < stride.count; ++ordinal)
    items.push_back(container.items()[stride.at(ordinal)]);
  return container.is(Tag::List) ? make_list(std::move(items)) : make_tuple(std::move(items));
}

void set_index(Value& container, const Value& index, Value item) {
  if (container.is(Tag::List)) {
    const std::size_t position = resolve_index(index, container.items().size(), "list");
    container.own_list().edit(position) = std::move(item);
  } else if (container.is(Tag::Map)) {
    container.own_map().set(index, std::move(item));
  } else {
    raise(kinds::type, "a value of type {} does not support item assignment", type_name(container));
  }
}

Value to_sequence(const Value& iterable) {
  if (iterable.is_sequence()) return iterable;
  std::vector<Value> items;
  if (iterable.is(Tag::Map)) {
    items.reserve(iterable.as_map().size());
    for (const Map::Item& item : iterable.as_map()) items.push_back(item.key);
  } else if (iterable.is(Tag::String)) {
    limits::check_container(iterable.as_string().length());
    items.reserve(iterable.as_string().length());
    // Equal characters share one string, which saves three quarters of the memory.
    std::array<Value, 0x80> ascii;
    Map others;
    const std::string_view text = iterable.text();
    for (std::size_t end = 0; end < text.size();) {
      const std::size_t start = end;
      const auto code = static_cast<std::uint32_t>(next_code_point(text, end));
      Value& character = code < ascii.size() ? ascii[code] : others.slot(code);
      if (character.is_null()) character = text.substr(start, end - start);
      items.push_back(character);
    }
  } else {
    raise(kinds::type, "a value of type {} is not iterable", type_name(iterable));
  }
  return make_list(std::move(items));
}

}  // namespace nexa
