#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa {

// A list with a map of strings for each row, keyed by the header. Without a delimiter, it finds out which
// of comma, semicolon, tab and `|` the text uses. It passes over empty rows and columns, and over titles and
// `#` comments above the header. What could be read in two ways is a ValueError that names the line.
Value parse_csv(std::string_view text, std::optional<char> delimiter = std::nullopt);

// `rows` are all maps or structs, whose keys make the header, or all lists. Text that a spreadsheet would
// run as a formula gets a `'` before it.
std::string to_csv(const Value& rows);

}  // namespace nexa
