#pragma once

#include <vector>

#include "format/layout.h"
#include "format/parsed_file.h"

namespace nexa::format {

// The style of the core language: where spaces go, and which lines continue another. The file has no errors.
std::vector<Piece> pieces_of(const ParsedFile& parsed);

}  // namespace nexa::format
