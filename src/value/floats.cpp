#include "value/floats.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace nexa::floats {
namespace {

// `from_chars` says that a number is out of range, but not on which side.
bool is_tiny(std::string_view text) {
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  const auto point = static_cast<double>(std::min(mantissa.find('.'), mantissa.size()));
  const double leading_places = point - static_cast<double>(mantissa.find_first_of("123456789"));

  double exponent = 0;
  for (const char digit : text.substr(mantissa.size())) {
    if (digit >= '0' && digit <= '9') exponent = (exponent * 10) + (digit - '0');
  }
  const bool is_negative = text.find('-', mantissa.size()) != std::string_view::npos;
  return leading_places + (is_negative ? -exponent : exponent) < 0;
}

}  // namespace

void append_text(std::string& out, double number) {
  if (std::isnan(number)) {
    out += "nan";
    return;
  }
  const double size = std::abs(number);
  const bool is_plain = size == 0 || (size >= 1e-4 && size < 1e16);
  std::array<char, 32> buffer{};
  const auto notation = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  out.append(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, notation).ptr);
  if (is_plain && std::trunc(number) == number) out += ".0";
}

std::optional<double> parse(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc::invalid_argument || stop != end || text.ends_with(')')) return std::nullopt;
  if (error == std::errc{}) return number;
  const double size = is_tiny(text) ? 0.0 : std::numeric_limits<double>::infinity();
  return text.starts_with('-') ? -size : size;
}

Division divide(double dividend, double divisor) {
  double remainder = std::fmod(dividend, divisor);
  double quotient = (dividend - remainder) / divisor;
  if (remainder == 0) {
    remainder = std::copysign(0.0, divisor);
  } else if ((remainder < 0) != (divisor < 0)) {
    remainder += divisor;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(0.0, dividend / divisor), remainder};
  // The quotient is whole, but for the error of that division.
  const double below = std::floor(quotient);
  return {quotient - below > 0.5 ? below + 1 : below, remainder};
}

}  // namespace nexa::floats
