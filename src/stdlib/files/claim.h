#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nexa::stdlib {

// Enough of a file's state to see that it is still the same. All is 0 if there is no such file.
struct Stamp {
  std::uint64_t inode = 0;
  std::uint64_t size_bytes = 0;
  std::uint64_t modified_ns = 0;

  // Follows no link.
  static Stamp of(const std::string& path);
  bool exists() const { return inode != 0; }
  bool operator==(const Stamp&) const = default;
};

// Says that a change to a file is about to be made, and how to see afterwards whether it was.
// It never holds the content, which may be secret.
struct Claim {
  // The numbers are stored.
  enum class Kind : std::uint8_t { Replace = 1, Append = 2, Delete = 3 };

  // Of the effect. One word.
  std::string key;
  Kind kind = Kind::Replace;
  std::string path;
  Stamp before;
  // How many replacements an edit makes, which its result must say.
  std::uint64_t count = 0;
  std::uint64_t content_bytes = 0;
  // For Replace, one of the new content. For Append, one for each page of the file that the content touches.
  std::vector<std::uint64_t> hashes;

  // Looks at the file as it is now.
  static Claim make(std::string key, Kind kind, std::string path, std::string_view content);

  // One line, with no newline in it.
  std::string to_text() const;
  static std::optional<Claim> parse(std::string_view text);
};

enum class Verdict : std::uint8_t { Landed, Missed, Unclear };

// Where the new content waits before it takes the file's place. Every attempt of an effect uses the same
// name, so a retry clears away what a kill left.
std::string draft_path(const std::string& path, std::string_view key);

// Finds out what became of the claim of a process that died. It puts what has landed on the disk, and takes
// back a torn append. Throws io::FileError.
Verdict examine(const Claim& claim);

}  // namespace nexa::stdlib
