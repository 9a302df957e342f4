#pragma once

#include <string>

#include "format/format.h"

namespace nexa::open {

// As `format::format_source`, for a file in either language.
format::Outcome format_any_source(const std::string& path, std::string text);

}  // namespace nexa::open
