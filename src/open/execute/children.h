#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/event_loop.h"
#include "io/process.h"

namespace nexa::open {

// What a child did until it ended or was killed.
struct Capture {
  enum class Ending : std::uint8_t { Exited, OutOfTime, TooMuchOutput };

  Ending ending = Ending::Exited;
  io::ProcessExit exit;
  std::string output;
  std::string error;
  std::string channel;
  int process_group = 0;
};

// Starts child processes and blocks on them, on a loop of its own.
class Children {
 public:
  // Once the flag is set, by any thread, every wait runs out of time.
  explicit Children(const std::atomic<bool>* is_abandoned = nullptr);

  // Both fail with `executor_unavailable` if the program cannot be started.
  std::unique_ptr<io::Process> start(io::ProcessRequest request);
  // Output and error count towards `most_bytes` together. The child's group is killed before this returns.
  Capture run(io::ProcessRequest request, std::string_view input, double seconds, std::size_t most_bytes);

  // False if the time runs out first.
  bool wait_until(const std::function<bool()>& holds, double seconds);

 private:
  const std::atomic<bool>* is_abandoned_;
  io::EventLoop loop_;
  std::unique_ptr<io::Processes> processes_;
};

}  // namespace nexa::open
