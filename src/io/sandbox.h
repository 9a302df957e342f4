#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The command line that has bubblewrap confine a program.
namespace nexa::io {

// One path of this machine, at the same place inside the sandbox.
struct Mount {
  enum class Kind : std::uint8_t { Writable, ReadOnly, HiddenFile, HiddenFolder };

  Kind kind = Kind::ReadOnly;
  // Absolute, with no symbolic link in it. A confined program can neither rename nor delete it.
  std::string path;
};

// A confined program has no network, no capabilities, a process tree and a /tmp of its own, and the system's
// programs and libraries, read-only. Of everything else it has only what is listed here.
struct Sandbox {
  std::string working_folder = "/tmp";
  // Each covers those before it.
  std::vector<Mount> mounts;
};

// What follows `bwrap` to run `command` in the sandbox. Start it with Processes::spawn, and with an empty
// environment: the program can read that of bubblewrap's own process. Its descriptors are passed on.
std::vector<std::string> sandbox_arguments(const Sandbox& sandbox, const std::vector<std::string>& command);

// Blocks until nothing runs any more in the sandbox that had this process group, and that has been killed.
// False if that takes over ten seconds.
bool wait_for_sandbox_to_end(int group);

// A variable of the confined program's environment. Empty if it has none of that name.
std::string_view sandbox_variable(std::string_view name);

// Whether the path is that folder or lies under it. Both are absolute.
bool is_within(std::string_view path, std::string_view folder);

// Whether every sandbox shows this absolute path.
bool is_system_path(std::string_view path);

}  // namespace nexa::io
