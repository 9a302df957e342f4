#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

namespace nexa::web {

// Reads a map of settings. A null counts as left out. Its errors never quote a value, which may be secret.
class Options {
 public:
  // `owner` is for messages.
  Options(Value map, std::string_view owner) : map_{std::move(map)}, owner_{owner} {}

  bool has(std::string_view name) const { return !member(map_, name).is_null(); }
  Value take(std::string_view name);
  std::string text(std::string_view name, const std::string& usual);
  // One string counts as a list of it.
  std::vector<std::string> texts(std::string_view name, std::vector<std::string> usual);
  bool flag(std::string_view name, bool usual);
  std::int64_t seconds(std::string_view name, std::int64_t usual);
  // Raises a ValueError for a key that none of the above has asked for: a misspelt guard must not pass.
  void refuse_others() const;

 private:
  [[noreturn]] void refuse(std::string_view name, std::string_view wanted) const;

  Value map_;
  std::string_view owner_;
  std::vector<std::string_view> asked_;
};

// Of a lifetime.
inline constexpr std::int64_t longest_seconds = std::int64_t{100} * 366 * 24 * 3600;

}  // namespace nexa::web
