#include "io/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "io/digest.h"

namespace nexa::io {
namespace {

// The system would stop reading at a NUL, and act on another file than the one named.
const char* checked(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    throw FileError(EINVAL, "use a NUL character in the path", path.substr(0, path.find('\0')));
  }
  return path.c_str();
}

void require(bool succeeded, std::string_view action, const std::string& path) {
  if (!succeeded) {
    throw FileError(errno, action, path);
  }
}

struct stat status_of(const Descriptor& file, const std::string& path) {
  struct stat status{};
  require(::fstat(file.get(), &status) == 0, "examine", path);
  return status;
}

// Pipes, devices and some folders cannot be synced, and have nothing to lose.
void sync(const Descriptor& file, const std::string& path) {
  require(::fsync(file.get()) == 0 || errno == EINVAL, "sync", path);
}

std::string follow_links(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return ::realpath(checked(path), resolved.data()) != nullptr ? resolved.data() : path;
}

}  // namespace

FileError::FileError(int error_number, std::string_view action, std::string path)
    : std::system_error(error_number, std::generic_category(), fmt::format("cannot {} {}", action, path)),
      path_(std::move(path)) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

Descriptor open_file(const std::string& path, int flags, unsigned mode) {
  Descriptor file(::open(checked(path), flags | O_CLOEXEC, mode));
  require(static_cast<bool>(file), "open", path);
  return file;
}

std::error_code write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = descriptor, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return {errno, std::generic_category()};
    }
  }
  return {};
}

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const Descriptor file = open_file(path, O_RDONLY);
  // Only a hint: pipes and the files of /proc claim to be empty.
  const auto expected_bytes = static_cast<std::size_t>(status_of(file, path).st_size);
  std::string content;
  std::size_t filled = 0;
  while (std::max(filled, expected_bytes) <= max_bytes) {
    if (filled == content.size()) {
      const std::size_t wanted = std::max({expected_bytes, filled * 2, std::size_t{4096}});
      content.resize(std::min(wanted, max_bytes) + 1);
    }
    const ssize_t count = ::read(file.get(), content.data() + filled, content.size() - filled);
    if (count == 0) {
      content.resize(filled);
      return content;
    }
    require(count > 0 || errno == EINTR, "read", path);
    filled += std::max<ssize_t>(count, 0);
  }
  throw FileError(EFBIG, fmt::format("read more than {} bytes of", max_bytes), path);
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string target = follow_links(path);
  replace_file(target, content, fmt::format("{}/.nexa-{}.tmp", folder_of(target), random_hex(8)), [] {});
}

void replace_file(const std::string& path, std::string_view content, const std::string& draft,
                  const std::function<void()>& staged) {
  struct stat old{};
  const bool exists = ::stat(checked(path), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    throw FileError(S_ISDIR(old.st_mode) ? EISDIR : EINVAL, "replace", path);
  }
  // A rename would get around the file's own permissions.
  require(!exists || ::access(path.c_str(), W_OK) == 0, "write", path);

  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  require(static_cast<bool>(file), "write", path);
  try {
    if (const std::error_code failure = write_all(file.get(), content)) {
      throw FileError(failure.value(), "write", path);
    }
    require(!exists || ::fchmod(file.get(), old.st_mode & 0777) == 0, "keep the mode of", path);
    sync(file, path);
    staged();
    require(::rename(draft.c_str(), path.c_str()) == 0, "replace", path);
  } catch (const FileError&) {
    ::unlink(draft.c_str());
    throw;
  }
  sync_folder(folder_of(path));
}

void append_to_file(const std::string& path, std::string_view content) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  const off_t old_size = status_of(file, path).st_size;
  if (const std::error_code failure = write_all(file.get(), content)) {
    const bool undone = ::ftruncate(file.get(), old_size) == 0;
    throw FileError(failure.value(), undone ? "append to" : "finish appending to", path);
  }
  sync(file, path);
  if (old_size == 0) {
    sync_folder(folder_of(follow_links(path)));
  }
}

void sync_folder(const std::string& path) {
  sync(open_file(path, O_RDONLY | O_DIRECTORY), path);
}

std::vector<std::string> make_folders(const std::string& path, unsigned mode) {
  struct stat status{};
  if (::stat(checked(path), &status) == 0) {
    if (!S_ISDIR(status.st_mode)) {
      throw FileError(ENOTDIR, "make the folder", path);
    }
    return {};
  }
  require(errno == ENOENT, "make the folder", path);
  std::vector<std::string> made = make_folders(folder_of(path), mode);
  if (::mkdir(path.c_str(), mode) == 0) {
    made.push_back(path);
  } else {
    require(errno == EEXIST, "make the folder", path);
  }
  return made;
}

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.find_last_of('/', path.find_last_not_of('/'));
  if (slash == std::string_view::npos) {
    return ".";
  }
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

}  // namespace nexa::io
