#pragma once

#include <string>

#include "check/program.h"

namespace nexa::survey {

// A flowchart of flows, agents, tools, jobs and routes, with the functions that lead from one to another.
// The program has no errors.
std::string draw_mermaid(const CheckedProgram& program, const Catalog& catalog);

}  // namespace nexa::survey
