#include "open/patch/diff.h"

#include <algorithm>
#include <span>
#include <vector>

#include "open/patch/line_diff.h"

namespace nexa::open {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::size_t context_lines = 3;

// Each keeps its line feed, so a last line without one differs from the same line with it.
Lines lines_of(const Content& content) {
  Lines lines;
  for (std::string_view rest = content ? std::string_view{*content} : ""; !rest.empty();) {
    lines.push_back(rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1));
    rest.remove_prefix(lines.back().size());
  }
  return lines;
}

std::string quote_name(std::string_view side, std::string_view path) {
  std::string name{side};
  for (const unsigned char byte : path) {
    name += byte < ' ' || byte == '"' || byte == 0x7f ? fmt::format("\\{:03o}", byte)
                                                      : std::string(1, static_cast<char>(byte));
  }
  return name.size() == side.size() + path.size() ? name : '"' + name + '"';
}

std::string header(const SelectedFile& before, const Content& after, bool has_hunks) {
  const std::string old_name = quote_name("a/", before.path);
  const std::string new_name = quote_name("b/", before.path);
  std::string text = fmt::format("diff --git {} {}\n", old_name, new_name);
  if (!before.content) text += "new file mode 100644\n";
  if (!after) text += fmt::format("deleted file mode {}\n", (before.mode & 0100U) != 0 ? "100755" : "100644");
  if (!has_hunks) return text;
  // A tab shows where a name with spaces ends.
  const std::string_view ending = before.path.find(' ') == std::string::npos ? "\n" : "\t\n";
  text += before.content ? fmt::format("--- {}{}", old_name, ending) : "--- /dev/null\n";
  return text + (after ? fmt::format("+++ {}{}", new_name, ending) : "+++ /dev/null\n");
}

std::string line_range(std::size_t begin, std::size_t end) {
  if (end - begin == 1) return std::to_string(end);
  return fmt::format("{},{}", begin == end ? begin : begin + 1, end - begin);
}

void append_lines(std::string& text, char mark, const Lines& lines, std::size_t begin, std::size_t end) {
  for (const std::string_view line : std::span{lines}.subspan(begin, end - begin)) {
    text.append(1, mark).append(line);
    if (!line.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
}

void append_hunk(std::string& text, const Lines& before, const Lines& after,
                 std::span<const Replacement> parts) {
  const std::size_t leading = std::min(context_lines, parts.front().old_begin);
  const std::size_t trailing = std::min(context_lines, before.size() - parts.back().old_end);
  std::size_t position = parts.front().old_begin - leading;
  text += fmt::format("@@ -{} +{} @@\n", line_range(position, parts.back().old_end + trailing),
                      line_range(parts.front().new_begin - leading, parts.back().new_end + trailing));
  for (const Replacement& part : parts) {
    append_lines(text, ' ', before, position, part.old_begin);
    append_lines(text, '-', before, part.old_begin, part.old_end);
    append_lines(text, '+', after, part.new_begin, part.new_end);
    position = part.old_end;
  }
  append_lines(text, ' ', before, position, position + trailing);
}

}  // namespace

std::string unified_diff(const SelectedFile& before, const Content& after) {
  if (before.content == after) return {};
  const Lines old_lines = lines_of(before.content);
  const Lines new_lines = lines_of(after);
  const std::vector<Replacement> replacements = compare_lines(old_lines, new_lines);

  std::string text = header(before, after, !replacements.empty());
  for (std::span rest{replacements}; !rest.empty();) {
    std::size_t count = 1;
    while (count < rest.size() && rest[count].old_begin - rest[count - 1].old_end <= 2 * context_lines)
      ++count;
    append_hunk(text, old_lines, new_lines, rest.first(count));
    rest = rest.subspan(count);
  }
  return text;
}

}  // namespace nexa::open
