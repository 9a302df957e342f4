#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/templates/template.h"

namespace nexa::templates {

// Reads the parts of one tag, and the white space after each. It throws a Mistake.
class TagReader {
 public:
  // `opener` is the tag's `{{` or `{{{`.
  TagReader(std::string_view text, Range opener);

  bool take(std::string_view symbol);
  bool is_at_word() const;
  std::string_view word(std::string_view expected);
  // Of the latest word.
  Range word_range() const { return word_range_; }

  Path path();
  Comparison comparison();
  Literal literal();
  std::vector<FilterCall> filters();
  // Takes the closing braces, and gives the range of the whole tag.
  Range close();

  std::size_t offset() const { return offset_; }
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  std::string_view rest() const { return text_.substr(offset_); }
  std::size_t space_at(std::size_t offset) const;
  void skip_space();
  std::string quoted();
  FilterCall filter();

  std::string_view text_;
  Range opener_;
  std::size_t offset_;
  Range word_range_;
};

}  // namespace nexa::templates
