#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "open/execute/executor.h"

// A `nexa` candidate runs in a second process of this executable. The meter may end that process at any
// instant, a fault in it harms nobody, and it holds no key, store or expected value.
//
// The two exchange lines of JSON. The first has the body and the limits; each later one is the inputs of
// a call, and is answered by `{log, output_json}` or `{log, code, message}`.
namespace nexa::io {
class Process;
}

namespace nexa::open {

class Children;

// An executable that gets this as its only argument must call `serve_as_worker`, and its allocator must
// report to the meter.
inline constexpr std::string_view worker_argument = "--candidate-worker";
[[noreturn]] void serve_as_worker();

// The other end.
class Worker {
 public:
  Worker(Children& children, std::string_view body, const ExecutionLimits& limits);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  bool can_run(std::string_view body) const { return process_ != nullptr && !has_exited_ && body == body_; }
  // The inputs are on one line.
  Solution solve(std::string_view inputs_json);

 private:
  Children& children_;
  std::string body_;
  ExecutionLimits limits_;
  std::string received_;
  bool has_exited_ = false;
  std::unique_ptr<io::Process> process_;
};

}  // namespace nexa::open
