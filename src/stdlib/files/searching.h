#pragma once

#include <string>
#include <string_view>

#include "stdlib/files/guard.h"
#include "value/regex.h"

namespace nexa::stdlib {

// Reads grep's basic syntax, with GNU's `\|`, `\+` and `\?`. Raises a ValueError.
Regex compile_basic_regex(std::string_view pattern);

// These two block, and throw Refusal and io::FileError. They leave out what the caller may not read.

// A line `FILE:LINE:TEXT` for each of the first matches in the source files under `directory`.
std::string search_files(const PathGuard& guard, const Regex& regex, const std::string& directory);

std::string describe_folder(const PathGuard& guard, const std::string& directory);

}  // namespace nexa::stdlib
