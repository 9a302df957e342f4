#pragma once

#include <string>
#include <string_view>

#include "check/program.h"
#include "value/objects.h"

namespace nexa::survey {

// What `nexa inspect` prints; docs/checks.md has the fields. The program may have errors.
Value outline_of(const CheckedProgram& program, std::string_view path, std::string_view version);

// The same for people.
std::string render_outline(const Value& outline);

}  // namespace nexa::survey
