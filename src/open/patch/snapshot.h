#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

// The files of a repository that a goal may see and change, as they were at one moment.
namespace nexa::open {

inline constexpr std::size_t most_selected_files = 512;
inline constexpr std::size_t most_file_bytes = std::size_t{1} << 20;
inline constexpr std::size_t most_snapshot_bytes = std::size_t{10} << 20;
inline constexpr unsigned new_file_mode = 0644;

// No selected path may use these, so a patch never touches what applying another has left.
inline constexpr std::string_view temporary_prefix = ".nexa-write-";
inline constexpr std::string_view preserved_prefix = ".nexa-preserved-";

// Nothing if there is no such file.
using Content = std::optional<std::string>;

struct SelectedFile {
  std::string path;
  Content content;
  unsigned mode = new_file_mode;

  bool operator==(const SelectedFile&) const = default;
};

struct Snapshot {
  // Absolute, with no symbolic link in it.
  std::string root;
  std::int64_t device = 0;
  std::int64_t inode = 0;
  // Sorted by path.
  std::vector<SelectedFile> files;

  // Null if that path was not selected.
  const SelectedFile* find(std::string_view path) const;
};

// What is wrong with the spelling of a path inside a repository, if anything is.
std::optional<std::string> find_path_problem(std::string_view path);

// `root` is absolute. Fails with `snapshot_scope`, `snapshot_limit`, `unsafe_path` or `unsupported_file`.
Snapshot take_snapshot(const std::string& root, std::vector<std::string> paths);

// `{root, device, inode, files: [{path, content, mode}]}`.
Value to_value(const Snapshot& snapshot);
// Reads leniently.
Snapshot to_snapshot(const Value& value);

Value content_to_value(const Content& content);
Content to_content(const Value& value);
// Null for no file.
Value digest_of_content(const Content& content);

}  // namespace nexa::open
