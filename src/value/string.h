#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "value/value.h"

namespace nexa {

// Valid UTF-8, stored directly after this header in the same allocation.
class String : public Object {
 public:
  std::string_view view() const { return {reinterpret_cast<const char*>(this + 1), size_}; }

  // In code points.
  std::size_t length() const { return length_; }
  bool is_ascii() const { return length_ == size_; }
  // The byte offset of a code point, up to and including `length()`. Takes constant time.
  std::size_t offset_of(std::size_t index) const { return is_ascii() ? index : find_offset(index); }

  std::uint32_t hash() const { return hash_ != 0 ? hash_ : compute_hash(); }

 private:
  friend class Value;

  // What indexing a non-ASCII string has found out.
  struct Landmarks {
    // The byte offset of every 32nd code point, as far as the string has been indexed.
    std::vector<std::uint32_t> offsets{0};
    // The next index is mostly near the last.
    std::size_t last_index = 0;
    std::size_t last_offset = 0;
  };

  static String* allocate(std::size_t capacity);
  // There must be room.
  void append(std::string_view text, std::size_t code_points);
  std::size_t find_offset(std::size_t index) const;
  std::uint32_t compute_hash() const;

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  std::uint32_t length_ = 0;
  // 0 until it is first asked for.
  mutable std::uint32_t hash_ = 0;
  mutable std::unique_ptr<Landmarks> landmarks_;
};

// Never 0. It differs from one process to the next, so nothing stored or shown may depend on it.
std::uint32_t hash_bytes(std::string_view bytes);

}  // namespace nexa
