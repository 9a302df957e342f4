#pragma once

#include <string_view>
#include <vector>

#include "check/program.h"
#include "survey/lint_mode.h"
#include "value/objects.h"

// What `nexa validate` and `nexa lint` report.
namespace nexa::survey {

struct Finding {
  // The `error_type`, such as `UnusedAgent`.
  std::string_view type;
  // Its code means nothing.
  Diagnostic diagnostic;
};
// In the order of the source.
using Findings = std::vector<Finding>;

// The checker's diagnostics, and warnings of what is unused or unfinished. `path` is as the user typed it.
Findings validate(const CheckedProgram& program, std::string_view path);
// The program has no errors.
Findings lint(const CheckedProgram& program, LintMode mode);

std::size_t count(const Findings& findings, Severity severity);
// `{valid, errors, warnings, summary}`. A finding with no place is put down to `path`.
Value to_value(const Findings& findings, const SourceSet& sources, std::string_view path);

}  // namespace nexa::survey
