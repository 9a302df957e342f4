#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/files.h"

namespace nexa::config {

// Whether settings would be taken from a file with this name.
bool is_settings_name(const std::string& path);

// A sandbox can hide the `.nxs` files that exist, but cannot keep its code from making one, whose BASE_URL a
// later run would send the user's key to. So for as long as confined code may run, a note in
// `.nexa/sandboxes/` lists the files that were there before it, and no other is believed.
//
// Its owner keeps a note locked. One that is not locked was left by a process that was killed.
// Everything here blocks, and throws io::FileError.
class SandboxNote {
 public:
  // The note is on the disk on return. `root` is the folder that is writable, with no symbolic link in it.
  explicit SandboxNote(std::string root);

  // Names bubblewrap's process group, which outlives its killing by a moment.
  void watch(int group);

  // For when that group has been killed. Renames the files that are not on the note, and gives a sentence on
  // each. The note goes, unless some file may have been missed.
  std::vector<std::string> close();

  // Closes the notes that killed processes left in this folder and those above it.
  static std::vector<std::string> close_abandoned(const std::string& folder);

  // The path of a note that speaks against this `.nxs` file.
  static std::optional<std::string> find_against(const std::string& file);

 private:
  SandboxNote(std::string root, std::string path, io::Descriptor file);

  std::string root_;
  std::string path_;
  io::Descriptor file_;
};

}  // namespace nexa::config
