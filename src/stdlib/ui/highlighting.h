#pragma once

#include <string_view>

#include "stdlib/ui/drawing.h"

namespace nexa::stdlib::ui {

// Colours keywords, strings, numbers, calls and comments. Code in an unknown language is left plain.
Lines highlight(std::string_view code, std::string_view language);

}  // namespace nexa::stdlib::ui
