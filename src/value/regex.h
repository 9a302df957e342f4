#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace nexa {

struct RegexFlags {
  // Python's I, M, S and X. A pattern may also set them itself, as in `(?i)`.
  bool ignore_case = false;
  bool multiline = false;
  bool dot_all = false;
  bool verbose = false;
  // `$` does not match before a last line break, as in JavaScript and JSON Schema.
  bool strict_end = false;
};

// A regular expression in the syntax of Python and Perl, over Unicode. Texts must be valid UTF-8.
// A search that backtracks without end raises a RuntimeError.
class Regex {
 public:
  // Views of the text. The first is the whole match; a group that took no part is empty.
  using Groups = std::vector<std::optional<std::string_view>>;

  // Raises a ValueError that says what is wrong with the pattern, and where.
  explicit Regex(std::string_view pattern, RegexFlags flags = {});

  // Not counting the whole match.
  std::size_t group_count() const;
  std::optional<std::size_t> group_named(std::string_view name) const;

  std::optional<Groups> find(std::string_view text) const;
  // Gives each match to `visit`, as Python's `finditer` finds them, for as long as that returns true.
  void find_all(std::string_view text, const std::function<bool(const Groups&)>& visit) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace nexa
