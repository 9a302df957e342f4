#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "intent/document.h"
#include "value/regex.h"

namespace nexa::intent {

// What a phrase comes down to.
struct Step {
  enum class Kind : std::uint8_t {
    Ask,
    Contains,
    Equals,
    Matches,
    // In any case.
    Lacks,
    FitsOwnProtocol,
    FitsProtocol,
    IsMap,
    HttpStatus,
    Judged,
  };

  Kind kind{};
  // For Judged, the whole phrase.
  std::string operand;
};

// A term such as `it cites {rule}`.
class Pattern {
 public:
  using Captures = std::map<std::string, std::string, std::less<>>;

  explicit Pattern(std::string_view term);

  // The whole phrase must fit, in any case. What is captured loses its quotes.
  std::optional<Captures> match(std::string_view phrase) const;

 private:
  std::vector<std::string> names_;
  Regex regex_;
};

// A document's terms, and the built-in phrases behind them.
class Glossary {
 public:
  explicit Glossary(const std::vector<Term>& terms);

  // Raises a ValueError if terms nest too deep or give too many phrases.
  std::vector<Step> expand(std::string_view phrase) const;

 private:
  void expand(std::string_view phrase, int depth, std::vector<Step>& steps) const;

  std::vector<std::pair<Pattern, std::vector<std::string>>> terms_;
  std::vector<std::pair<Pattern, Step::Kind>> built_in_;
};

}  // namespace nexa::intent
