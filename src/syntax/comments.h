#pragma once

#include <string>

#include "support/source.h"

namespace nexa {

// What the `//` lines directly above the span's first line say.
std::string comment_above(const SourceSet& sources, Span span);

}  // namespace nexa
