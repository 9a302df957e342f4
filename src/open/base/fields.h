#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

namespace nexa::open {

// Reads a JSON object strictly. What does not fit is a Failure that names the place, and never the value.
class Fields {
 public:
  // `place` starts each message, as in `env.json: checks[0]`.
  Fields(Value object, std::string_view code, std::string place,
         std::initializer_list<std::string_view> known);

  bool has(std::string_view key) const { return object_.as_map().find_text(key) != nullptr; }
  // Null if it is absent.
  Value any(std::string_view key) const { return member(object_, key); }

  // Without a fallback, the field is required.
  std::string text(std::string_view key, std::optional<std::string_view> fallback = {}) const;
  // It may not be empty.
  std::string name(std::string_view key, std::optional<std::string_view> fallback = {}) const;
  // Nothing if it is absent or null.
  std::optional<std::string> text_or_null(std::string_view key) const;
  bool flag(std::string_view key, bool fallback) const;
  std::int64_t integer(std::string_view key, std::int64_t fallback, std::int64_t least,
                       std::int64_t most) const;
  // Above 0.
  double seconds(std::string_view key, double fallback, double most) const;
  // Both are empty if it is absent.
  std::span<const Value> list(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  // What a string of JSON text says.
  Value json(std::string_view key, std::optional<std::string_view> fallback = {}) const;

  Fields object(std::string_view key, std::initializer_list<std::string_view> known) const;
  Fields item(std::string_view key, std::size_t index, std::initializer_list<std::string_view> known) const;

  [[noreturn]] void refuse(std::string_view key, std::string_view complaint) const;

 private:
  std::string place_of(std::string_view key) const;

  Value object_;
  std::string_view code_;
  std::string place_;
};

// The field is a list of `{name, digest}`, if it is there.
void check_dependencies(const Fields& owner, std::string_view key);

// A file as people save it: with a byte order mark or not. Fails with that code, and says where it is wrong.
Value read_json_file(const std::string& path, std::string_view code, std::size_t most_bytes);

}  // namespace nexa::open
