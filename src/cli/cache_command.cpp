// `cache clear`.

#include <filesystem>

#include "cli/command.h"
#include "cli/format.h"
#include "cli/session.h"

namespace nexa::cli {
namespace {

struct ClearOptions {
  static void declare(Grammar& /*grammar*/) {}
};

int clear_cache_command(Session& session, const ClearOptions& /*options*/) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path{session.platform.working_folder()} / ".nexa_cache";
  if (fs::is_symlink(folder)) runtime::refuse(".nexa_cache is a symbolic link, so it is left as it is");

  // A cached answer can be asked for again, but nothing could bring back what an agent remembers.
  std::int64_t memories = 0;
  if (fs::is_directory(folder)) {
    for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
      if (entry.path().native().ends_with("_memory.json")) {
        ++memories;
      } else {
        fs::remove_all(entry.path());
      }
    }
    if (memories == 0) fs::remove(folder);
  }
  session.terminal.print("The cache is empty.\n");
  if (memories > 0) {
    session.terminal.print(
        fmt::format("The persistent memory of {} is kept in .nexa_cache.\n", count_of(memories, "agent")));
  }
  return exit_codes::success;
}

}  // namespace

Commands cache_commands() {
  static constexpr std::array commands{
      group("cache", "Manage cached answers"),
      command<ClearOptions, clear_cache_command>("cache clear", "Delete this folder's cached answers",
                                                 "nexa cache clear"),
  };
  return commands;
}

}  // namespace nexa::cli
