#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal.h"
#include "journal/store.h"

namespace nexa::cli {

// Finds the source that a location names.
class SourceView {
 public:
  // The main file comes first.
  explicit SourceView(std::vector<journal::StoredFile> files = {}) : files_{std::move(files)} {}

  // The line with a mark under the place. Empty if there is no such place.
  std::string snippet(const Location& location, const Palette& palette) const;
  // Without its indentation.
  std::string_view line(const Location& location) const;

 private:
  const journal::StoredFile* find(std::string_view shown_path) const;

  std::vector<journal::StoredFile> files_;
  mutable std::map<const journal::StoredFile*, std::vector<std::string_view>> lines_;
};

}  // namespace nexa::cli
