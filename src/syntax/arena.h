#pragma once

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace nexa {

// Owns the nodes of syntax trees, and frees them all at once without visiting them.
class Arena {
 public:
  template <class T>
  const T* make(const T& value) {
    return std::construct_at(allocate<T>(1), value);
  }

  template <class T>
  std::span<const T> list(const std::vector<T>& items) {
    if (items.empty()) return {};
    T* first = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), first);
    return {first, items.size()};
  }

  std::string_view text(std::string_view text) {
    if (text.empty()) return {};
    char* first = allocate<char>(text.size());
    return {first, text.copy(first, text.size())};
  }

 private:
  template <class T>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return std::pmr::polymorphic_allocator<T>(memory_.get()).allocate(count);
  }

  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace nexa
