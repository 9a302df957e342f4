#include "value/string.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "support/unicode.h"
#include "value/limits.h"
#include "value/objects.h"

namespace nexa {
namespace {

constexpr std::size_t landmark_spacing = 32;

bool is_all_ascii(std::string_view text) {
  std::uint64_t seen = 0;
  for (; text.size() >= sizeof seen; text.remove_prefix(sizeof seen)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    seen |= word;
  }
  for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  return (seen & 0x8080'8080'8080'8080) == 0;
}

inline std::size_t length_of(std::string_view text) {
  return is_all_ascii(text) ? text.size() : count_code_points(text);
}

std::size_t skip_code_points(std::string_view text, std::size_t offset, std::size_t count) {
  for (; count > 0; --count) {
    const auto lead = static_cast<unsigned char>(text[offset]);
    offset += static_cast<std::size_t>(std::max(1, std::countl_one(lead)));
  }
  return offset;
}

std::size_t skip_back(std::string_view text, std::size_t offset, std::size_t count) {
  while (count > 0) {
    if ((static_cast<unsigned char>(text[--offset]) & 0xC0) != 0x80) --count;
  }
  return offset;
}

}  // namespace

std::uint32_t hash_bytes(std::string_view bytes) {
  // The address is randomised, so nobody can prepare keys that collide.
  const auto seed = reinterpret_cast<std::uintptr_t>(&landmark_spacing);
  const auto hash = static_cast<std::uint32_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
  return std::max(hash, 1U);
}

String* String::allocate(std::size_t capacity) {
  // Allocators round up to 16 bytes, so this room is free.
  const std::size_t rounded = (capacity + 15) & ~std::size_t{15};
  auto* string = new (::operator new(sizeof(String) + rounded)) String;
  string->capacity_ = static_cast<std::uint32_t>(rounded);
  return string;
}

void String::append(std::string_view text, std::size_t code_points) {
  char* const end = reinterpret_cast<char*>(this + 1) + size_;
  // One character is common, and not worth a call.
  if (text.size() == 1) {
    *end = text.front();
  } else {
    std::ranges::copy(text, end);
  }
  size_ += static_cast<std::uint32_t>(text.size());
  length_ += static_cast<std::uint32_t>(code_points);
  hash_ = 0;
}

std::size_t String::find_offset(std::size_t index) const {
  if (index == length_) return size_;
  if (index < landmark_spacing) return skip_code_points(view(), 0, index);

  if (!landmarks_) landmarks_ = std::make_unique<Landmarks>();
  auto& [offsets, last_index, last_offset] = *landmarks_;
  if (index + (landmark_spacing / 2) < last_index || index > last_index + landmark_spacing) {
    while (offsets.size() <= index / landmark_spacing) {
      offsets.push_back(
          static_cast<std::uint32_t>(skip_code_points(view(), offsets.back(), landmark_spacing)));
    }
    last_index = index - (index % landmark_spacing);
    last_offset = offsets[index / landmark_spacing];
  }
  last_offset = index >= last_index ? skip_code_points(view(), last_offset, index - last_index)
                                    : skip_back(view(), last_offset, last_index - index);
  last_index = index;
  return last_offset;
}

std::uint32_t String::compute_hash() const {
  hash_ = hash_bytes(view());
  return hash_;
}

Value::Value(std::string_view text) {
  limits::check_string(text.size());
  String* string = String::allocate(text.size());
  string->append(text, length_of(text));
  payload_.object = string;
  tag_ = Tag::String;
}

void Value::append_text(std::string_view suffix) {
  auto* string = static_cast<String*>(payload_.object);
  const std::size_t size = string->size_ + suffix.size();
  if (!is_shared() && size <= string->capacity_) {
    string->append(suffix, length_of(suffix));
    return;
  }

  limits::check_string(size);
  // A shared string is being joined to another, not built up, so its copy gets no spare room.
  const std::size_t roomy = std::min(std::size_t{string->capacity_} * 2, limits::string_bytes);
  String* grown = String::allocate(is_shared() ? size : std::max(size, roomy));
  grown->append(string->view(), string->length_);
  grown->append(suffix, length_of(suffix));
  *this = adopt(Tag::String, grown);
}

}  // namespace nexa
