#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa::agent {

// Reads the properties of an agent or the options of a tool. `"30"` and `30` mean the same, and so do
// `"true"` and `true`. A value of the wrong kind raises a ValueError that names its owner.
class Properties {
 public:
  // `owner` is as in "agent `Clerk`".
  Properties(std::string owner, Value map) : owner_{std::move(owner)}, map_{std::move(map)} {}

  // Null if it is absent.
  Value get(std::string_view name) const { return member(map_, name); }
  // Empty if it is absent.
  std::string text(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::optional<std::int64_t> count(std::string_view name, std::int64_t least) const;
  // From 0 up.
  std::optional<double> number(std::string_view name) const;
  // Empty if it is absent.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

  [[noreturn]] void refuse(std::string_view name, std::string_view expected) const;

 private:
  Value parsed(std::string_view name) const;

  std::string owner_;
  Value map_;
};

}  // namespace nexa::agent
