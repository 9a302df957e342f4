#pragma once

#include <string>

#include "value/objects.h"

namespace nexa {

// What `print` shows: a string as its text.
std::string display(const Value& value);
void append_display(std::string& out, const Value& value);

// As inside a container: a string in JSON's quotes.
std::string represent(const Value& value);
// The same, cut short with `...` at about that many characters, in time to match. For messages; never raises.
std::string abbreviate(const Value& value, std::size_t characters = 60);

}  // namespace nexa
