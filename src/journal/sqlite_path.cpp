#include "journal/sqlite_path.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/text.h"

namespace nexa::journal {
namespace {

// The last three are a no-break space, a zero-width space and a byte order mark.
constexpr auto blanks =
    std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\u00A0", "\u200B", "\uFEFF"});
constexpr auto quotes = std::to_array<std::string_view>({"\"", "'", "`", "“", "”", "‘", "’"});
constexpr auto schemes = std::to_array<std::string_view>(
    {"sqlite:", "sqlite3:", "file:", "jdbc:", "postgres:", "postgresql:", "mysql:", ":memory:"});
constexpr auto server_settings = std::to_array<std::string_view>(
    {"host=", "hostaddr=", "dbname=", "user=", "port=", "service=", "server="});

}  // namespace

std::optional<std::string_view> find_fault_in_sqlite_path(std::string_view path) {
  const std::string text = to_lower(path);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const auto leads = [&](std::string_view part) { return text.starts_with(part); };
  const auto borders = [&](std::string_view part) { return leads(part) || text.ends_with(part); };

  if (text.empty()) return "is empty";
  if (std::ranges::any_of(blanks, borders)) return "begins or ends with a blank or invisible character";
  if (std::ranges::any_of(quotes, leads)) return "begins with a quotation mark";
  if (has("://") || has("password=") || has({"\0", 1}) || std::ranges::any_of(schemes, leads) ||
      std::ranges::any_of(server_settings, leads)) {
    return "is of no known form";
  }
  if (leads("~/")) return "begins with `~`, which only a shell expands";
  if (text.find('=', text.find('?')) != std::string::npos)
    return "has options after `?`, and a file takes none";
  return std::nullopt;
}

}  // namespace nexa::journal
