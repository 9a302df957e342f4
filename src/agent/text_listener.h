#pragma once

#include <functional>
#include <string_view>

namespace nexa::agent {

// An attachment. If it is set, the text of streamed agents goes here instead of being printed.
struct TextListener {
  std::function<void(std::string_view text)> hear;
};

}  // namespace nexa::agent
