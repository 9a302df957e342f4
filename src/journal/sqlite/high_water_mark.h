#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/files.h"

namespace nexa::journal::sqlite {

struct Level {
  std::uint64_t store_id = 0;
  std::uint64_t generation = 0;
};

// How far the store is known to have come, kept where damage to the store cannot take it along.
// A mark that is absent, unreadable or behind proves less, but is never wrong. So writing it may fail.
class HighWaterMark {
 public:
  // `boot_id` differs each time that the machine starts.
  HighWaterMark(const std::string& path, std::string_view boot_id);

  // The level below which the store has lost something that no crash could explain.
  std::optional<Level> read() const;

  // Counts until the machine restarts: until then, the kernel has all that was written.
  void note_committed(Level level);
  // Counts for good.
  void note_synced(Level level);
  // For a store that starts anew.
  void clear();

 private:
  struct Slot {
    std::int64_t offset = 0;
    std::uint64_t seed = 0;
  };

  std::optional<Level> read(Slot slot) const;
  void write(Slot slot, Level level);

  std::string path_;
  io::Descriptor file_;
  Slot synced_;
  // Sealed with the boot id, so that it cannot be read after a restart.
  Slot committed_;
};

// Random where the system has none, so that no other process trusts what this one did not sync.
std::string current_boot_id();

}  // namespace nexa::journal::sqlite
