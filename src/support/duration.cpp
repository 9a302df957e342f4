#include "support/duration.h"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "support/text.h"

namespace nexa {

std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 5> units{
      {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}};
  text = trim(text);
  double amount = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), amount);
  if (failure != std::errc{} || std::isnan(amount) || amount < 0) return std::nullopt;
  for (const auto& [unit, seconds] : units) {
    if (trim({end, text.end()}) == unit) return amount * seconds;
  }
  return std::nullopt;
}

}  // namespace nexa
