#include "journal/sqlite/high_water_mark.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "io/digest.h"
#include "journal/sqlite/encoding.h"

namespace nexa::journal::sqlite {
namespace {

// Two words and their checksum.
constexpr std::int64_t slot_bytes = 24;

}  // namespace

HighWaterMark::HighWaterMark(const std::string& path, std::string_view boot_id)
    : path_(path),
      file_(io::open_file(path, O_RDWR | O_CREAT, 0600)),
      committed_{.offset = slot_bytes, .seed = io::hash64(boot_id)} {}

std::optional<Level> HighWaterMark::read() const {
  const std::optional<Level> synced = read(synced_);
  const std::optional<Level> committed = read(committed_);
  if (synced && committed && synced->store_id == committed->store_id) {
    return synced->generation > committed->generation ? synced : committed;
  }
  return committed ? committed : synced;
}

void HighWaterMark::note_committed(Level level) {
  write(committed_, level);
}

void HighWaterMark::note_synced(Level level) {
  // Another process may have synced more in the meantime.
  const std::optional<Level> known = read(synced_);
  if (!known || known->store_id != level.store_id || known->generation < level.generation) {
    write(synced_, level);
  }
}

void HighWaterMark::clear() {
  // Synced, or a power cut could bring the old mark back beside a new store that is still empty.
  if (read() && (::ftruncate(file_.get(), 0) != 0 || ::fsync(file_.get()) != 0)) {
    throw io::FileError(errno, "clear", path_);
  }
}

std::optional<Level> HighWaterMark::read(Slot slot) const {
  std::array<char, slot_bytes> bytes{};
  if (::pread(file_.get(), bytes.data(), bytes.size(), slot.offset) != slot_bytes) {
    return std::nullopt;
  }
  std::optional<Decoder> decoder = Decoder::unseal({bytes.data(), bytes.size()}, slot.seed);
  return decoder ? std::optional(Level{decoder->word(), decoder->word()}) : std::nullopt;
}

void HighWaterMark::write(Slot slot, Level level) {
  const std::string bytes = Encoder().word(level.store_id).word(level.generation).seal(slot.seed);
  [[maybe_unused]] const ssize_t written = ::pwrite(file_.get(), bytes.data(), bytes.size(), slot.offset);
}

std::string current_boot_id() {
  try {
    return io::read_file("/proc/sys/kernel/random/boot_id", 64);
  } catch (const io::FileError&) {
    return io::random_hex(16);
  }
}

}  // namespace nexa::journal::sqlite
