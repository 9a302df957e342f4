#include "syntax/comments.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace nexa {

std::string comment_above(const SourceSet& sources, Span span) {
  const SourceFile& file = *sources.file_of(span);
  const auto& starts = file.line_starts;
  std::vector<std::string_view> lines;
  for (auto start = std::ranges::upper_bound(starts, span.begin - file.base) - 1; start != starts.begin();
       --start) {
    const std::string_view line = trim(std::string_view{file.text}.substr(start[-1], start[0] - start[-1]));
    if (!line.starts_with("//")) break;
    lines.push_back(trim(line.substr(std::min(line.find_first_not_of('/'), line.size()))));
  }
  std::ranges::reverse(lines);
  return join(lines, "\n");
}

}  // namespace nexa
