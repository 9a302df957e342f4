#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nexa::floats {

// The shortest text that reads back as the same number, laid out as Python's `repr`: `2.0`, `1e+16`, `nan`.
void append_text(std::string& out, double number);

// The nearest double to `-1.5e3`, `inf` or `nan`, with nothing around it. Infinity or zero if out of range.
std::optional<double> parse(std::string_view text);

// The quotient is rounded down, so the remainder has the sign of the divisor, which is not zero.
struct Division {
  double quotient;
  double remainder;
};
Division divide(double dividend, double divisor);

}  // namespace nexa::floats
