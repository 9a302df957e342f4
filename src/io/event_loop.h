#pragma once

#include <memory>

#include "io/loop.h"

namespace nexa::io {

struct Readiness {
  bool read = false;
  bool write = false;
};

// Calls back for as long as a descriptor is ready in a way that is wanted, and now and then when it is not.
// An error or a hang-up counts as ready. Destroy the watch before closing the descriptor.
class Watch : public Activity {
 public:
  virtual void want(Readiness wanted) = 0;
};

// The real loop. It outlives its activities, and starts no thread before the first `offload`.
// It makes the process ignore SIGPIPE and SIGXFSZ, so that a write that cannot be made is a plain error.
class EventLoop : public Loop {
 public:
  EventLoop();
  // Waits for offloaded work.
  ~EventLoop() override;

  Duration steady_time() const override;
  Duration wall_time() const override;
  [[nodiscard]] Pending defer(Callback callback) override;
  [[nodiscard]] Pending after(Duration delay, Callback callback) override;
  [[nodiscard]] Pending offload(Callback work, Callback done) override;
  void run_until(const std::function<bool()>& finished) override;

  // Makes the descriptor non-blocking. A descriptor has one watch at most.
  [[nodiscard]] std::unique_ptr<Watch> watch(int descriptor, Readiness wanted,
                                             std::function<void(Readiness)> ready);
  // Calls back each time that the signal arrives. When its last listener ends, it has its default effect.
  [[nodiscard]] Pending on_signal(int number, Callback callback);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nexa::io
