#pragma once

#include <span>
#include <string>
#include <string_view>

#include "value/objects.h"

// Python's three ways to format. A value that is no number is formatted as the text of its display.
namespace nexa {

// `format(value, ">8,.2f")`
std::string format_value(const Value& value, std::string_view specification);

// `"{0} of {total:,}".format(...)`
std::string format_fields(std::string_view text, std::span<const Value> positional, const Map& named);

// `"%5d %s" % values`
std::string format_percent(std::string_view text, const Value& values);

}  // namespace nexa
