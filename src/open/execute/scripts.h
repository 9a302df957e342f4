#pragma once

#include <string_view>

// The Python files of this folder, which are built into the binary.
namespace nexa::open::scripts {

std::string_view run_candidate();
std::string_view parse_candidate();

}  // namespace nexa::open::scripts
