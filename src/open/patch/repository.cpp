#include "open/patch/repository.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <tuple>
#include <vector>

#include "support/text.h"

namespace nexa::open {
namespace {

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
constexpr unsigned permission_bits = 07777;

void require_plain_file(const struct stat& status, const std::string& path) {
  const auto refuse = [&](std::string_view why) { throw UnsafeFile{fmt::format("`{}` {}", path, why)}; };
  if (S_ISLNK(status.st_mode)) refuse("is a symbolic link");
  if (S_ISDIR(status.st_mode)) refuse("is a folder; select each of its files");
  if (!S_ISREG(status.st_mode)) refuse("is not a regular file");
  if (status.st_nlink != 1) refuse("has another hard link");
  if (std::cmp_greater(status.st_size, most_file_bytes))
    refuse(fmt::format("is over {} MiB", most_file_bytes >> 20));
}

}  // namespace

void Folder::throw_errno(std::string_view action, std::string_view name) const {
  const int error_number = errno;
  throw io::FileError{error_number, action, path_of(name)};
}

void Folder::sync() const {
  if (::fsync(descriptor()) != 0) throw_errno("sync", ".");
}

bool Folder::has(const std::string& name) const {
  struct stat status{};
  if (::fstatat(descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return true;
  if (errno != ENOENT) throw_errno("look at", name);
  return false;
}

Folder Folder::enter(const std::string& name) const {
  io::Descriptor inner{::openat(descriptor(), name.c_str(), folder_flags)};
  if (inner) return {std::move(inner), path_of(name) + "/"};
  if (errno == ENOENT) throw UnsafeFile{fmt::format("there is no folder `{}`", path_of(name))};
  if (errno == ENOTDIR || errno == ELOOP) {
    throw UnsafeFile{fmt::format("`{}` is a symbolic link, or is not a folder", path_of(name))};
  }
  throw_errno("open", name);
}

SelectedFile Folder::read(const std::string& name) const {
  SelectedFile file{.path = path_of(name)};
  struct stat status{};
  if (::fstatat(descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != ENOENT) throw_errno("look at", name);
    return file;
  }
  // Before it is opened, which a device or a pipe would notice; and after, since it may have been swapped.
  require_plain_file(status, file.path);
  const io::Descriptor opened{
      ::openat(descriptor(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  if (!opened || ::fstat(opened.get(), &status) != 0) throw_errno("open", name);
  require_plain_file(status, file.path);

  // One byte more, to see it grow.
  std::string content(status.st_size + 1, '\0');
  const ssize_t count = ::read(opened.get(), content.data(), content.size());
  if (count < 0) throw_errno("read", name);
  if (count != status.st_size) throw UnsafeFile{fmt::format("`{}` changed while it was read", file.path)};
  content.pop_back();
  file.content = std::move(content);
  file.mode = status.st_mode & permission_bits;
  return file;
}

void Folder::create(const std::string& name, std::string_view content, unsigned mode,
                    const std::string& sibling) const {
  const io::Descriptor file{
      ::openat(descriptor(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (!file) throw_errno("create", name);
  if (const std::error_code failure = io::write_all(file.get(), content)) {
    throw io::FileError{failure.value(), "write", path_of(name)};
  }
  if (struct stat status{}; ::fstatat(descriptor(), sibling.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    std::ignore = ::fchown(file.get(), status.st_uid, status.st_gid);
  }
  if (::fchmod(file.get(), mode) != 0 || ::fsync(file.get()) != 0) throw_errno("write", name);
  sync();
}

Folder Folder::make_private_folder(const std::string& name) const {
  if (::mkdirat(descriptor(), name.c_str(), 0700) != 0) throw_errno("create", name);
  sync();
  return enter(name);
}

void Folder::link(const std::string& name, const std::string& new_name) const {
  if (::linkat(descriptor(), name.c_str(), descriptor(), new_name.c_str(), 0) != 0) {
    if (errno == EEXIST) throw UnsafeFile{fmt::format("`{}` was created meanwhile", path_of(new_name))};
    throw_errno("create", new_name);
  }
  sync();
}

void Folder::move(const std::string& name, const Folder& destination, const std::string& new_name) const {
  int result =
      ::renameat2(descriptor(), name.c_str(), destination.descriptor(), new_name.c_str(), RENAME_NOREPLACE);
  // NFS knows no such flag.
  if (result != 0 && errno == EINVAL && !destination.has(new_name)) {
    result = ::renameat(descriptor(), name.c_str(), destination.descriptor(), new_name.c_str());
  }
  if (result != 0) throw_errno("move", name);
  destination.sync();
  sync();
}

void Folder::remove_file(const std::string& name) const {
  if (::unlinkat(descriptor(), name.c_str(), 0) != 0 && errno != ENOENT) throw_errno("remove", name);
  sync();
}

void Folder::remove_empty_folder(const std::string& name) const {
  if (::unlinkat(descriptor(), name.c_str(), AT_REMOVEDIR) == 0) sync();
}

Repository::Repository(const std::string& root) : root_{io::open_file(root, folder_flags), ""} {
  struct stat status{};
  if (::fstat(root_.descriptor(), &status) != 0) throw io::FileError{errno, "look at", root};
  device_ = static_cast<std::int64_t>(status.st_dev);
  inode_ = static_cast<std::int64_t>(status.st_ino);
}

bool Repository::try_lock() const {
  // On the folder itself, so that it holds whichever store a process uses, and leaves no file behind.
  if (::flock(root_.descriptor(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw io::FileError{errno, "lock", "the repository"};
  return false;
}

Folder Repository::folder_of(std::string_view path) const {
  std::vector<std::string_view> components = split(path, "/");
  components.pop_back();
  Folder folder{io::Descriptor{::openat(root_.descriptor(), ".", folder_flags)}, ""};
  for (const std::string_view component : components) folder = folder.enter(std::string{component});
  return folder;
}

SelectedFile Repository::read(std::string_view path) const {
  return folder_of(path).read(file_name_of(path));
}

std::string file_name_of(std::string_view path) {
  return std::string{path.substr(path.rfind('/') + 1)};
}

}  // namespace nexa::open
