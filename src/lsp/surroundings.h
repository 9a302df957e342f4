#pragma once

#include <span>
#include <string_view>

#include "check/options.h"
#include "lsp/meaning.h"

namespace nexa::lsp {

// What the tokens before the cursor say. They are there even where a half-typed tree has gaps.
struct Surroundings {
  // In a comment, or in a string outside any `#{`.
  bool is_prose = false;
  // What may be set here, if the word could start a property or option.
  std::span<const check::OptionRule> properties;
  // If it is the value of one that has few: those, with spaces between.
  std::string_view choices;
};

Surroundings surroundings_of(const Cursor& cursor, const Word& word);

}  // namespace nexa::lsp
