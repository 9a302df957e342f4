#include "catalog/older_tools.h"

#include <algorithm>
#include <array>
#include <utility>

namespace nexa {

std::string_view builtin_of_older_tool(std::string_view name) {
  using Names = std::pair<std::string_view, std::string_view>;
  static constexpr auto table = std::to_array<Names>({
      {"read_file", "std.fs.read"},
      {"std_fs_read_file", "std.fs.read"},
      {"write_file", "std.fs.write"},
      {"std_fs_write_file", "std.fs.write"},
      {"edit_file", "std.fs.edit"},
      {"std_http_fetch", "std.http.get"},
      {"std_time_now", "std.time.now"},
      {"std_ask_human", "std.ask_human"},
      {"std_shell_execute", "$tool.std_shell_execute"},
      {"calculate_hash", "std.hash.sha256"},
      {"get_current_time", "$tool.get_current_time"},
      {"web_search", "$tool.web_search"},
  });
  const auto* found = std::ranges::find(table, name, &Names::first);
  return found == table.end() ? std::string_view{} : found->second;
}

}  // namespace nexa
