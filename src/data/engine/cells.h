#pragma once

#include <string>
#include <string_view>

// Writing what a column holds in the format of value/portable.h.
namespace nexa::data {

void append_float(std::string& json, double number);
// Bytes that are not UTF-8 are replaced.
void append_text(std::string& json, std::string_view text);
// As text if they are UTF-8, and otherwise as `\x` and two hex digits for each.
void append_bytes(std::string& json, std::string_view bytes);
// From the text that PostgreSQL sends for a value of that type.
void append_postgres_value(std::string& json, std::string_view text, unsigned type);

}  // namespace nexa::data
