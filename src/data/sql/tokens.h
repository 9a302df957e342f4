#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/engine/connection.h"

namespace nexa::data {

struct SqlToken {
  enum class Kind : std::uint8_t { Word, QuotedName, String, Placeholder, Sign };

  Kind kind = Kind::Sign;
  // A view of the statement, with any quotes.
  std::string_view source;

  // Without the quotes around it.
  std::string_view content() const;
  // Whether it is one of these, whatever its case. They are in lower case, with spaces between them.
  bool is(std::string_view words) const;
};

// Splits a statement as its engine would. Comments are left out, and so are semicolons at either end.
std::vector<SqlToken> tokenize(std::string_view sql, Engine engine);

std::string describe_wrong_count(std::size_t placeholders, std::size_t parameters);

}  // namespace nexa::data
