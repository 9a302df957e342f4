// The only file that includes toml++, which is slow to compile.
#include "survey/lint_mode.h"

#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "io/files.h"
#include "support/text.h"

#define TOML_ENABLE_FORMATTERS 0
// Its assertions fire on some malformed files, which it goes on to report properly without them.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

namespace nexa::survey {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_name = "nexa.toml";
constexpr std::size_t max_file_bytes = std::size_t{1} << 20U;

std::optional<fs::path> find_settings(const fs::path& program, const fs::path& working_folder) {
  for (fs::path folder = program; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::is_regular_file(folder / file_name)) return folder / file_name;
  }
  if (fs::is_regular_file(working_folder / file_name)) return working_folder / file_name;
  return std::nullopt;
}

toml::table read_settings(const std::string& path) {
  const std::string text = io::read_file(path, max_file_bytes);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw BadSetting{fmt::format("{}:{}:{}: this is not TOML in UTF-8: {}", path, error.source().begin.line,
                                 error.source().begin.column, error.description())};
  }
}

}  // namespace

LintMode parse_lint_mode(std::string_view word, std::string_view place) {
  const std::string mode = to_lower(trim(word));
  if (mode == "default") return LintMode::Default;
  if (mode == "warn") return LintMode::Warn;
  if (mode == "strict") return LintMode::Strict;
  throw BadSetting{fmt::format(R"({}: the lint mode must be "default", "warn" or "strict")", place)};
}

LintMode configured_lint_mode(const std::string& program_path, const std::string& working_folder) {
  const std::optional<fs::path> path = find_settings(program_path, working_folder);
  if (!path) return LintMode::Default;
  const toml::table settings = read_settings(*path);
  const toml::node* mode = settings["lint"]["mode"].node();
  if (mode == nullptr) return LintMode::Default;
  return parse_lint_mode(mode->value_or(std::string{}),
                         fmt::format("{}:{}", path->native(), mode->source().begin.line));
}

}  // namespace nexa::survey
