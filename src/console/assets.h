#pragma once

#include <span>
#include <string_view>

namespace nexa::console {

struct Asset {
  std::string_view name;
  std::string_view text;
};

// The files of `web/`.
std::span<const Asset> assets();

}  // namespace nexa::console
