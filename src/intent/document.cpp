#include "intent/document.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "io/files.h"
#include "runtime/refusal.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::intent {
namespace {

namespace fs = std::filesystem;
using runtime::refuse;

constexpr std::string_view extension = ".nxintent";
constexpr std::size_t max_file_bytes = std::size_t{4} << 20U;
constexpr auto arrows = std::to_array<std::string_view>({"→", "->"});

// What follows the word, which may be in any case.
std::optional<std::string_view> after(std::string_view line, std::string_view word) {
  if (to_lower(line.substr(0, word.size())) != word) return std::nullopt;
  return trim(line.substr(word.size()));
}

std::optional<std::string_view> after_key(std::string_view line, std::string_view key) {
  const std::optional<std::string_view> rest = after(line, key);
  return rest ? after(*rest, ":") : std::nullopt;
}

std::optional<std::string_view> after_arrow(std::string_view line) {
  for (const std::string_view arrow : arrows) {
    if (line.starts_with(arrow)) return trim(line.substr(arrow.size()));
  }
  return std::nullopt;
}

// A separator between double quotes is text.
std::vector<std::string> split_phrases(std::string_view meaning) {
  const bool is_list = meaning.starts_with('[') && meaning.ends_with(']');
  if (is_list) meaning = meaning.substr(1, meaning.size() - 2);
  std::vector<std::string> phrases(1);
  for (bool is_quoted = false; !meaning.empty();) {
    const auto* arrow =
        std::ranges::find_if(arrows, [&](std::string_view each) { return meaning.starts_with(each); });
    const bool separates = !is_quoted && (arrow != arrows.end() || (is_list && meaning.front() == ','));
    is_quoted ^= meaning.front() == '"' || meaning.starts_with("“") || meaning.starts_with("”");
    if (separates) {
      phrases.emplace_back();
    } else {
      phrases.back() += meaning.front();
    }
    meaning.remove_prefix(separates && arrow != arrows.end() ? arrow->size() : 1);
  }
  for (std::string& phrase : phrases) phrase = std::string{trim(phrase)};
  std::erase(phrases, "");
  return phrases;
}

std::vector<std::string> cells_of(std::string_view row) {
  std::vector<std::string> cells(1);
  for (std::size_t offset = 1; offset < row.size(); ++offset) {
    const bool is_escaped = row.substr(offset).starts_with("\\|");
    offset += is_escaped ? 1 : 0;
    if (row[offset] == '|' && !is_escaped) {
      cells.emplace_back();
    } else {
      cells.back() += row[offset];
    }
  }
  for (std::string& cell : cells) cell = std::string{trim(cell)};
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string default_id(std::string_view name) {
  std::vector<std::string_view> words = split(name, " ");
  std::erase(words, "");
  return "feature." + to_lower(join(words, "_"));
}

class Reader {
 public:
  explicit Reader(std::string path) : path_{std::move(path)} {}

  Document read(std::string_view text) && {
    if (text.starts_with("\uFEFF")) text.remove_prefix(std::string_view{"\uFEFF"}.size());
    const std::string plain = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
    for (const std::string_view line : split(plain, "\n")) {
      ++line_number_;
      if (find_invalid_utf8(line) || line.find('\0') != std::string_view::npos)
        complain("this is not UTF-8; save the file in that encoding");
      read_line(trim(replace_all(replace_all(line, "\u00A0", " "), "\t", " ")));
    }
    if (document_.features.empty()) refuse("{} has no `Feature:` line", path_);
    return std::move(document_);
  }

 private:
  [[noreturn]] void complain(std::string_view message) const {
    refuse("{}:{}: {}", path_, line_number_, message);
  }

  void read_line(std::string_view line) {
    if (line.empty() || line.starts_with("//")) return;
    const std::string_view title = trim(line.substr(std::min(line.find_first_not_of('#'), line.size())));
    if (const auto name = after_key(line.starts_with("##") ? title : line, "feature"))
      return begin_feature(*name);
    if (const auto name = after_key(line.starts_with("##") ? title : line, "scenario"))
      return begin_scenario(*name);
    if (line.starts_with('#')) {
      if (after(title, "glossary")) place_ = Place::Glossary;
      if (place_ == Place::Glossary && line.starts_with("##") && !after(title, "glossary"))
        place_ = Place::Prose;
    } else if (line.find_first_not_of('-') == std::string_view::npos) {
      if (place_ == Place::Scenario) place_ = Place::Feature;
    } else if (const auto check = after_arrow(line)) {
      add_check(*check);
    } else if (line.starts_with('|') && place_ != Place::Scenario) {
      read_row(cells_of(line));
    } else if (const auto when = after(line, "when "); when && place_ >= Place::Feature) {
      set_when(*when);
    } else if (const auto id = after_key(line, "id"); id && place_ == Place::Feature) {
      if (!document_.features.back().scenarios.empty())
        complain("`id:` belongs right under a `Feature:` line");
      document_.features.back().id = *id;
    } else if (place_ == Place::Scenario && !after_key(line, "description")) {
      complain("a line of a scenario starts with `When`, or with `→` or `->` for a check");
    }
  }

  void begin_feature(std::string_view name) {
    if (name.empty()) complain("this feature has no name");
    document_.features.push_back({.name = std::string{name}, .id = default_id(name)});
    place_ = Place::Feature;
  }

  void begin_scenario(std::string_view name) {
    if (document_.features.empty()) complain("a scenario needs a `Feature:` line above it");
    document_.features.back().scenarios.push_back({.name = std::string{name}});
    place_ = Place::Scenario;
  }

  Scenario& scenario() {
    if (place_ != Place::Scenario) complain("this line needs a `Scenario:` line above it");
    return document_.features.back().scenarios.back();
  }

  void set_when(std::string_view phrase) {
    if (!scenario().when.empty()) complain("a scenario has one `When`; start another with `Scenario:`");
    scenario().when = phrase;
  }

  void add_check(std::string_view phrase) {
    if (phrase.empty()) complain("this check is empty");
    scenario().checks.emplace_back(phrase);
  }

  void read_row(const std::vector<std::string>& cells) {
    const auto is_rule = [](const std::string& cell) {
      return cell.find_first_not_of("-: ") == std::string::npos;
    };
    if (place_ != Place::Glossary || std::ranges::all_of(cells, is_rule) || to_lower(cells.front()) == "term")
      return;
    std::vector<std::string> phrases =
        cells.size() == 2 ? split_phrases(cells[1]) : std::vector<std::string>{};
    if (cells.front().empty() || phrases.empty())
      complain("a row of the glossary is `| TERM | MEANING |`; inside either, write `|` as `\\|`");
    document_.glossary.push_back({cells.front(), std::move(phrases)});
  }

  enum class Place : std::uint8_t { Prose, Glossary, Feature, Scenario };

  std::string path_;
  std::size_t line_number_ = 0;
  Place place_ = Place::Prose;
  Document document_;
};

}  // namespace

std::string find_document(const std::string& program_path) {
  const fs::path twin = fs::path{program_path}.replace_extension(extension);
  if (fs::exists(twin)) return twin;
  for (const char* step : {".", ".."}) {
    std::vector<std::string> found;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator{twin.parent_path() / step, unreadable}) {
      const bool is_hidden = entry.path().filename().native().starts_with('.');
      if (entry.path().extension() == extension && !is_hidden)
        found.push_back(entry.path().lexically_normal());
    }
    if (found.size() == 1) return found.front();
    std::ranges::sort(found);
    if (!found.empty())
      refuse("there are several intent files; choose with --intent from {}", join(found, ", "));
  }
  refuse("there is no intent file: write {}, or name one with --intent", twin.native());
}

Document read_document(const std::string& path) {
  try {
    return Reader{path}.read(io::read_file(path, max_file_bytes));
  } catch (const io::FileError& failure) {
    refuse("{}", failure.what());
  }
}

}  // namespace nexa::intent
