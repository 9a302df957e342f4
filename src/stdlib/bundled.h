#pragma once

#include <optional>
#include <string_view>

// The Nexa files that are built into the binary, for `include "stdlib/NAME"`.
namespace nexa::stdlib {

// Where they seem to lie. A run stores its sources under such paths, so this must never change.
inline constexpr std::string_view bundled_folder = "/<nexa>/stdlib";

// By its whole path.
std::optional<std::string_view> bundled_source(std::string_view path);

}  // namespace nexa::stdlib
