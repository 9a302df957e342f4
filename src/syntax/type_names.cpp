#include "syntax/type_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace nexa {
namespace {

constexpr auto types = std::to_array<std::string_view>(
    {"int", "str", "float", "bool", "list", "dict", "tuple", "Option", "Result", "null", "unit", "any"});

constexpr auto aliases = std::to_array<std::pair<std::string_view, std::string_view>>({{"string", "str"},
                                                                                       {"integer", "int"},
                                                                                       {"number", "float"},
                                                                                       {"boolean", "bool"},
                                                                                       {"array", "list"},
                                                                                       {"map", "dict"},
                                                                                       {"object", "dict"}});

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  const auto lower = [](unsigned char byte) { return std::tolower(byte); };
  return std::ranges::equal(left, right, {}, lower, lower);
}

}  // namespace

std::span<const std::string_view> builtin_types() {
  return types;
}

std::optional<std::string_view> find_builtin_type(std::string_view word) {
  for (const std::string_view type : types) {
    if (equal_ignoring_case(word, type)) return type;
  }
  for (const auto& [alias, type] : aliases) {
    if (equal_ignoring_case(word, alias)) return type;
  }
  return std::nullopt;
}

}  // namespace nexa
