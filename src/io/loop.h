#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace nexa::io {

using Duration = std::chrono::microseconds;
using Callback = std::function<void()>;

// Work that is under way. Destroying it abandons the work, and its callback is then never called.
// A callback may destroy the activity that it belongs to, and is never called by the call that starts it.
class Activity {
 public:
  virtual ~Activity() = default;
};
using Pending = std::unique_ptr<Activity>;

// The one event loop, with its clocks. Everything happens on the thread that turns it.
// The simulator puts a loop of its own in this one's place.
class Loop {
 public:
  virtual ~Loop() = default;

  // Since some fixed moment. Never goes back.
  virtual Duration steady_time() const = 0;
  // Since 1970.
  virtual Duration wall_time() const = 0;

  // Calls back on a later turn, after any input and output that is ready has had its own.
  [[nodiscard]] virtual Pending defer(Callback callback) = 0;
  [[nodiscard]] virtual Pending after(Duration delay, Callback callback) = 0;
  // Runs `work`, which may block, on another thread, and then `done` on this one. Abandoning skips only
  // `done`, so `work` must own what it touches. It must not throw or touch a Value.
  [[nodiscard]] virtual Pending offload(Callback work, Callback done) = 0;

  // Turns the loop until `finished`, which is asked after each callback, holds.
  virtual void run_until(const std::function<bool()>& finished) = 0;
};

}  // namespace nexa::io
