#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_set>

#include "io/files.h"
#include "journal/sqlite/format.h"

namespace nexa::journal::sqlite {

// Locks on single bytes of a file. They belong to this object's open file, not to the process, so two objects
// in one process exclude each other, no child inherits one, and the process's death frees them all.
class Locks {
 public:
  struct Release {
    std::int64_t byte = 0;
    void operator()(Locks* locks) const;
  };
  using Held = std::unique_ptr<Locks, Release>;

  explicit Locks(std::string path);

  // Waits until no other process is opening the store.
  Held lock_opening();
  // Null if the run has an owner.
  Held try_lock(RunNumber run);
  // Takes no lock, so it stands in nobody's way.
  bool is_locked(RunNumber run) const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  io::Descriptor file_;
  // The kernel would grant us our own locks again.
  std::unordered_set<std::int64_t> held_;
};

}  // namespace nexa::journal::sqlite
