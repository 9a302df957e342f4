#pragma once

#include <string>
#include <string_view>

#include "support/diagnostics.h"
#include "support/location.h"
#include "support/source.h"

// Findings as text for a terminal. Every result is empty or ends in a newline.
namespace nexa {

struct RenderOptions {
  bool colour = false;
};

// `FILE:LINE:COLUMN: error: message`, the source lines with their ranges marked, and the help.
std::string render_diagnostic(const Diagnostic& diagnostic, const SourceSet& sources,
                              RenderOptions options = {});

// All that were kept, with blank lines between, and how many more there are.
std::string render_diagnostics(const Diagnostics& diagnostics, const SourceSet& sources,
                               RenderOptions options = {});

// Only the gutter, the line of `source_text` that `location` names, and a mark under the word there.
// Empty if the text has no such line.
std::string render_snippet(const Location& location, std::string_view source_text,
                           RenderOptions options = {});

}  // namespace nexa
