#include "journal/sqlite/locks.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>

#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

constexpr std::int64_t opening_byte = 0;

struct flock range(short type, std::int64_t byte) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

}  // namespace

void Locks::Release::operator()(Locks* locks) const {
  struct flock lock = range(F_UNLCK, byte);
  ::fcntl(locks->file_.get(), F_OFD_SETLK, &lock);
  locks->held_.erase(byte);
}

Locks::Locks(std::string path)
    : path_(std::move(path)), file_(io::open_file(path_, O_RDWR | O_CREAT, 0600)) {}

Locks::Held Locks::lock_opening() {
  struct flock lock = range(F_WRLCK, opening_byte);
  while (::fcntl(file_.get(), F_OFD_SETLKW, &lock) != 0) {
    if (errno != EINTR) {
      fail();
    }
  }
  return {this, Release{opening_byte}};
}

Locks::Held Locks::try_lock(RunNumber run) {
  if (held_.contains(run)) {
    return {nullptr, Release{}};
  }
  struct flock lock = range(F_WRLCK, run);
  if (::fcntl(file_.get(), F_OFD_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) {
      fail();
    }
    return {nullptr, Release{}};
  }
  held_.insert(run);
  return {this, Release{run}};
}

bool Locks::is_locked(RunNumber run) const {
  if (held_.contains(run)) {
    return true;
  }
  struct flock lock = range(F_WRLCK, run);
  if (::fcntl(file_.get(), F_OFD_GETLK, &lock) != 0) {
    fail();
  }
  return lock.l_type != F_UNLCK;
}

void Locks::fail() const {
  throw StoreFailure(fmt::format("cannot lock {}: {}", path_, std::generic_category().message(errno)));
}

}  // namespace nexa::journal::sqlite
