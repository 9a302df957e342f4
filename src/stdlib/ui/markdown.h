#pragma once

#include <cstddef>
#include <string_view>

#include "stdlib/ui/drawing.h"

namespace nexa::stdlib::ui {

// GitHub's dialect, with HTML left as text. On a machine without md4c, the text as it is.
Lines draw_markdown(std::string_view text, std::size_t width);

}  // namespace nexa::stdlib::ui
