#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "io/files.h"
#include "open/patch/snapshot.h"

// A repository's files, reached through descriptors of folders so that no symbolic link is ever followed.
// Any call may throw UnsafeFile or io::FileError. Each change is on the disk when its call returns.
namespace nexa::open {

// What stands at a path is not what a patch may touch, or is not what stood there a moment ago.
class UnsafeFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// All names are those of its own entries.
class Folder {
 public:
  // `path` is from the repository's root, and is empty or ends in a slash.
  Folder(io::Descriptor descriptor, std::string path)
      : descriptor_{std::move(descriptor)}, path_{std::move(path)} {}

  int descriptor() const { return descriptor_.get(); }
  std::string path_of(std::string_view name) const { return path_ + std::string{name}; }

  bool has(const std::string& name) const;
  Folder enter(const std::string& name) const;
  // Nothing but a regular file with one link, and of no more than `most_file_bytes`.
  SelectedFile read(const std::string& name) const;

  // Where it may, it gives the file the owner of `sibling`, if that exists.
  void create(const std::string& name, std::string_view content, unsigned mode,
              const std::string& sibling) const;
  // Only its owner can enter it.
  Folder make_private_folder(const std::string& name) const;
  // Neither of these overwrites.
  void link(const std::string& name, const std::string& new_name) const;
  void move(const std::string& name, const Folder& destination, const std::string& new_name) const;
  // Both do nothing if there is no such entry, and the second if the folder is not empty.
  void remove_file(const std::string& name) const;
  void remove_empty_folder(const std::string& name) const;

 private:
  void sync() const;
  [[noreturn]] void throw_errno(std::string_view action, std::string_view name) const;

  io::Descriptor descriptor_;
  std::string path_;
};

class Repository {
 public:
  explicit Repository(const std::string& root);

  std::int64_t device() const { return device_; }
  std::int64_t inode() const { return inode_; }

  // Holds the lock for as long as this object lasts. False if another process has it.
  [[nodiscard]] bool try_lock() const;

  Folder folder_of(std::string_view path) const;
  SelectedFile read(std::string_view path) const;

 private:
  Folder root_;
  std::int64_t device_ = 0;
  std::int64_t inode_ = 0;
};

// The last component.
std::string file_name_of(std::string_view path);

}  // namespace nexa::open
