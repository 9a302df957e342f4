#pragma once

#include <string>

#include "cli/terminal.h"
#include "runtime/source_lines.h"

namespace nexa::cli {

class SourceView : public runtime::SourceLines {
 public:
  using SourceLines::SourceLines;

  // The line with a mark under the place. Empty if there is no such place.
  std::string snippet(const Location& location, const Palette& palette) const;
};

}  // namespace nexa::cli
