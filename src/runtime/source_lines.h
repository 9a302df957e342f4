#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "journal/store.h"

namespace nexa::runtime {

// Finds the source that a location names.
class SourceLines {
 public:
  // The main file comes first.
  explicit SourceLines(std::vector<journal::StoredFile> files = {}) : files_{std::move(files)} {}

  // Null if there is no such place.
  const journal::StoredFile* file_of(const Location& location) const;
  // Without its indentation.
  std::string_view line(const Location& location) const;

 private:
  std::vector<journal::StoredFile> files_;
  mutable std::map<const journal::StoredFile*, std::vector<std::string_view>> lines_;
};

}  // namespace nexa::runtime
