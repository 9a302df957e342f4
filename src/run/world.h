#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include "config/configuration.h"
#include "io/console.h"
#include "io/http.h"
#include "io/loop.h"
#include "io/process.h"
#include "journal/store.h"

namespace nexa::run {

// All that a run can reach outside itself. Replay must not depend on it, so only the live half of an effect
// may let what it finds here reach the program. Secrets are the exception: see secrets.h.
struct World {
  io::Loop& loop;
  io::HttpClient& http;
  io::Processes& processes;
  io::Console& console;
  const config::Configuration& configuration;
  // Absolute. Relative paths start here, and not at the process's own working folder.
  std::string working_folder;
  // Absolute. Of the file that the run was started with.
  std::string program_folder;
  std::string run_id;
  // For its records and queues: see records.h. Only the boundary touches the run's journal.
  std::function<journal::Store&()> store;
};

// Ends a run's turn in this process without running any Nexa code. The run stays resumable.
class Fault : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    // The journal failed, or disagrees with the program.
    Broken,
    // What the run needs is not there, such as a secret.
    Refused,
    // The run must go on under another command.
    NeedsInput,
  };

  explicit Fault(const std::string& message, Kind kind = Kind::Broken)
      : runtime_error{message}, kind_{kind} {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace nexa::run
