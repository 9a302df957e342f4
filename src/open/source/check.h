#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "open/source/program.h"

namespace nexa::open {

// Whether the text is for `check_source`: it starts with `language "3.0"`, or with an unknown version that
// `program` follows.
bool is_open_program(std::string_view text);

struct CheckReport {
  // Nothing if there is an error.
  std::optional<Program> program;
  // Each is `{code, message, span, severity, obligation}`, in the order of the source.
  std::vector<Value> diagnostics;
  // The program's digest; or, if there is no program, that of the text.
  std::string source_digest;
};

// Finds all that is wrong in one pass. `path` is only for the spans.
CheckReport check_source(const std::string& path, std::string text);

Value to_value(const CheckReport& report);
// A line `path:line:column: code: message` for each diagnostic.
std::string render_diagnostics(const CheckReport& report);

}  // namespace nexa::open
