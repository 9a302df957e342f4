#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stdlib/files/guard.h"

// Each of these blocks, and throws Refusal and io::FileError. Paths are as the program gave them.
namespace nexa::stdlib {

enum class Encoding : std::uint8_t { Utf8, Latin1, Ascii };

// As UTF-8, without a byte order mark.
std::string read_text(const PathGuard& guard, const std::string& path, Encoding encoding);

bool path_exists(const PathGuard& guard, const std::string& path);

// `DIRECTORY/NAME` for each match that the caller may read, sorted.
std::vector<std::string> list_matches(const PathGuard& guard, const std::string& directory,
                                      const std::string& pattern);

}  // namespace nexa::stdlib
