#pragma once

#include <string_view>

namespace nexa {

// Besides a builtin's own tool name, a `tool NAME { }` may have one of the names that older programs use.
// This gives the name of the builtin that it then stands for, or is empty.
std::string_view builtin_of_older_tool(std::string_view name);

}  // namespace nexa
