#include "cli/source_view.h"

#include <algorithm>
#include <filesystem>

#include "support/render.h"
#include "support/text.h"

namespace nexa::cli {

// A location has the path as it was typed, which the stored one ends with, unless it went through a link.
const journal::StoredFile* SourceView::find(std::string_view shown_path) const {
  std::string tail = std::filesystem::path{shown_path}.lexically_normal().relative_path();
  while (tail.starts_with("../")) tail.erase(0, 3);
  const auto found =
      std::ranges::find_if(files_, [&](const auto& file) { return file.path.ends_with("/" + tail); });
  if (found != files_.end()) return &*found;
  return files_.size() == 1 ? &files_.front() : nullptr;
}

std::string SourceView::snippet(const Location& location, const Palette& palette) const {
  const journal::StoredFile* file = location.line == 0 ? nullptr : find(location.file);
  return file == nullptr ? "" : render_snippet(location, file->text, {.colour = palette.is_on});
}

std::string_view SourceView::line(const Location& location) const {
  const journal::StoredFile* file = location.line == 0 ? nullptr : find(location.file);
  if (file == nullptr) return {};
  std::vector<std::string_view>& lines = lines_[file];
  if (lines.empty()) lines = split(file->text, "\n");
  return location.line <= lines.size() ? trim(lines[location.line - 1]) : std::string_view{};
}

}  // namespace nexa::cli
