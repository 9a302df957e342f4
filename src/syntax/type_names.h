#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace nexa {

// `int`, `float`, `str`, `bool`, `list`, `dict`, `tuple`, `Option`, `Result`, `null`, `unit` and `any`.
std::span<const std::string_view> builtin_types();

// The one of `builtin_types` that a word means, in any case and by any alias.
std::optional<std::string_view> find_builtin_type(std::string_view word);

}  // namespace nexa
