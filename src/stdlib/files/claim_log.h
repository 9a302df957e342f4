#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/files.h"
#include "stdlib/files/claim.h"

namespace nexa::stdlib {

struct Finding {
  Verdict verdict = Verdict::Unclear;
  // The claim's count.
  std::uint64_t count = 0;
};

// `.nexa/file-writes.log`, which all runs of a working folder share. It makes file writes happen exactly
// once.
//
// The target cannot say alone whether a write landed: another task or run may have appended the very same
// line at the same place. So writers take turns under a lock. Each puts a claim on the disk, makes its change
// and adds the verdict. If one dies, whoever takes the lock next examines its claim and adds the verdict
// before anything else changes. A write with no claim never began.
//
//   nexa-file-writes-1 IDENTITY
//   claim KEY NUMBERS PATH
//   landed KEY COUNT                or `missed`, or `unclear`
//
// The log may be deleted at any time. Its successor has another identity, so it is not asked about the
// writes of before. Everything here blocks, and throws io::FileError.
class ClaimLog {
 public:
  // Makes the log if need be. It does not wait for writers.
  static std::string identity(const std::string& working_folder);

  // Deletes the log, if there is one, and if `is_needed`, which is asked under the lock, says no.
  static void discard(const std::string& working_folder, const std::function<bool()>& is_needed);

  // Holds the lock for as long as it lasts.
  explicit ClaimLog(const std::string& working_folder);

  // The claim is on the disk on return.
  void open(const Claim& claim);
  // Never fails: without its verdict a claim is just examined again.
  void close(const Claim& claim, Verdict verdict);

  // What became of the last write with that key, which was prepared while the log had that identity.
  Finding find(std::string_view identity, std::string_view key) const;

 private:
  void settle_last_claim();

  std::string path_;
  io::Descriptor file_;
};

}  // namespace nexa::stdlib
