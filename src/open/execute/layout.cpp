#include "open/execute/layout.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>

namespace nexa::open {
namespace {

namespace fs = std::filesystem;
using Kind = io::Mount::Kind;

constexpr std::uint64_t temporary_bytes = std::uint64_t{64} << 20;
// Checks call `python`, which Debian does not have.
constexpr std::string_view link_folder = "/opt/bin";

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Never its whole prefix, which may be a home folder.
void add_installation(std::set<std::string>& paths, const fs::path& interpreter) {
  if (!is_there(interpreter) || io::is_system_path(interpreter.string())) return;
  const fs::path folder = interpreter.parent_path();
  if (folder.filename() != "bin") {
    paths.insert(interpreter);
    return;
  }
  for (const char* part : {"bin", "lib", "lib64", "pyvenv.cfg"}) {
    if (const fs::path path = folder.parent_path() / part; is_there(path)) paths.insert(path);
  }
}

// A file goes with its folder, which has a store's other files and an editor's copies.
std::set<std::string> private_folders(const ExecutorSettings& settings) {
  std::set<std::string> folders;
  std::error_code ignored;
  for (const std::string& given : settings.private_paths) {
    const fs::path path = fs::weakly_canonical(given, ignored);
    const fs::path folder = fs::is_directory(path, ignored) ? path : path.parent_path();
    if (is_there(folder)) folders.insert(folder);
  }
  return folders;
}

bool is_covered(const io::Sandbox& sandbox, const std::string& path, Kind kind) {
  return std::ranges::any_of(sandbox.mounts, [&](const io::Mount& mount) {
    return mount.kind == kind && io::is_within(path, mount.path);
  });
}

}  // namespace

io::Sandbox lay_out_sandbox(const ExecutorSettings& settings) {
  io::Sandbox sandbox{.temporary_bytes = temporary_bytes,
                      .stranger = sandbox_user,
                      .search_path_prefix = std::string{link_folder} + ":",
                      .links = {{settings.python, std::string{link_folder} + "/python"}}};

  const fs::path python = settings.python;
  std::error_code ignored;
  std::set<std::string> installation;
  add_installation(installation, python);
  add_installation(installation, fs::canonical(python, ignored));
  for (const std::string& path : installation) sandbox.mounts.push_back({Kind::ReadOnly, path});
  // Through a link from elsewhere, Python does not find its virtual environment.
  if (is_there(python.parent_path().parent_path() / "pyvenv.cfg")) {
    sandbox.search_path_prefix.insert(0, python.parent_path().string() + ":");
  }

  for (const std::string& folder : private_folders(settings)) {
    const bool is_shown = io::is_system_path(folder) || is_covered(sandbox, folder, Kind::ReadOnly);
    if (is_shown && !is_covered(sandbox, folder, Kind::HiddenFolder)) {
      sandbox.mounts.push_back({Kind::HiddenFolder, folder});
    }
  }
  return sandbox;
}

}  // namespace nexa::open
