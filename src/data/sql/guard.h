#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/sql/tokens.h"

namespace nexa::data {

// They take an argument, and yet change nothing.
inline constexpr std::string_view describing_pragmas =
    "table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check "
    "integrity_check quick_check";

// The first table named that belongs to the runtime: `_nexa_effects`, or one of a run store's. Else empty.
std::string find_runtime_table(const std::vector<SqlToken>& tokens, Engine engine);

// Raises a PermissionError unless the statement keeps to rows, tables, indexes and views.
void guard_models_statement(const std::vector<SqlToken>& tokens, Engine engine);

}  // namespace nexa::data
