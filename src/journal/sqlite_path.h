#pragma once

#include <optional>
#include <string_view>

namespace nexa::journal {

// SQLite makes an empty database of any name, so a mistyped place would seem to work and hold nothing.
// Gives what is wrong with text that is unlikely to be meant as a file's path, as in "is empty".
// That never quotes the text, which may hold a password.
std::optional<std::string_view> find_fault_in_sqlite_path(std::string_view path);

}  // namespace nexa::journal
