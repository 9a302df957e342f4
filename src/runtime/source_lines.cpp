#include "runtime/source_lines.h"

#include <algorithm>
#include <filesystem>

#include "support/text.h"

namespace nexa::runtime {

// A location has the path as it was typed, which the stored one ends with, unless it went through a link.
const journal::StoredFile* SourceLines::file_of(const Location& location) const {
  if (location.line == 0) return nullptr;
  std::string tail = std::filesystem::path{location.file}.lexically_normal().relative_path();
  while (tail.starts_with("../")) tail.erase(0, 3);
  const auto found =
      std::ranges::find_if(files_, [&](const auto& file) { return file.path.ends_with("/" + tail); });
  if (found != files_.end()) return &*found;
  return files_.size() == 1 ? &files_.front() : nullptr;
}

std::string_view SourceLines::line(const Location& location) const {
  const journal::StoredFile* file = file_of(location);
  if (file == nullptr) return {};
  std::vector<std::string_view>& lines = lines_[file];
  if (lines.empty()) lines = split(file->text, "\n");
  return location.line <= lines.size() ? trim(lines[location.line - 1]) : std::string_view{};
}

}  // namespace nexa::runtime
