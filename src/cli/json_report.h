#pragma once

#include <optional>
#include <string>

#include "cli/terminal.h"
#include "run/report.h"

namespace nexa::cli {

// `{run_id, status, result, output, error, pending, usage}`, less `output` if there is none to give.
Value report_as_json(const std::string& run_id, const run::Report& report,
                     const std::optional<std::string>& output);

// On one line. What JSON cannot say, such as a function or NaN, is given as its display.
void print_json(Terminal& terminal, const Value& value);

}  // namespace nexa::cli
