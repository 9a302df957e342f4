#pragma once

#include <string>
#include <string_view>

#include "vm/code/program.h"

namespace nexa::vm {

// The instructions of the functions of that name, one on each line. `r2!` is a register that is consumed, and
// `-> 7` a jump to line 7.
std::string disassemble(const Program& program, std::string_view function);

}  // namespace nexa::vm
