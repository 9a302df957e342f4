#pragma once

#include "check/program.h"
#include "value/objects.h"

namespace nexa::survey {

// Whether it is about one of the rules that `--harness` governs.
bool is_harness_rule(const Diagnostic& diagnostic);

// What `nexa harness-check --json` prints, for a program that has no other errors.
Value harness_report(const CheckedProgram& program, bool were_rules_applied);

}  // namespace nexa::survey
