#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nexa::open {

// For each body, what is wrong with it, or an empty text. Starting Python costs far more than parsing does,
// so one process reads them all. It runs none of them, and all pass if there is no Python.
std::vector<std::string> find_python_problems(std::span<const std::string_view> bodies);

}  // namespace nexa::open
