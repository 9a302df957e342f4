#pragma once

#include <map>

#include "io/loop.h"
#include "random.h"

namespace nexa::simulator {

// Time jumps to the next timer, and callbacks that are ready together run in a seeded order.
//
// Reading a clock moves it. So a busy program uses up its time slices, which are cut differently in every
// stay and replay; and no two readings are equal, which puts prints and entries in one order.
class VirtualLoop final : public io::Loop {
 public:
  explicit VirtualLoop(Random& random) : random_{random} {}

  io::Duration steady_time() const override;
  io::Duration wall_time() const override;
  io::Pending defer(io::Callback callback) override { return after({}, std::move(callback)); }
  io::Pending after(io::Duration delay, io::Callback callback) override;
  io::Pending offload(io::Callback work, io::Callback done) override;
  // Also returns when nothing is left to happen.
  void run_until(const std::function<bool()>& finished) override;

  // For what happens whether or not its cause is still alive.
  void schedule(io::Duration delay, io::Callback callback) { add(delay, std::move(callback)); }
  void run_for(io::Duration duration);
  // Leaves the clocks as they are.
  io::Duration elapsed() const { return now_; }

 private:
  class Timer;
  // When it is due, and a serial number.
  using Key = std::pair<io::Duration, std::uint64_t>;

  Key add(io::Duration delay, io::Callback callback);

  Random& random_;
  std::map<Key, io::Callback> timers_;
  std::uint64_t timer_count_ = 0;
  mutable io::Duration now_{};
  // For this many more readings, the machine is fast.
  mutable int quick_readings_ = 0;
};

}  // namespace nexa::simulator
