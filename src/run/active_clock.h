#pragma once

#include "io/loop.h"

namespace nexa::run {

// For how long a run has been at work. Timeouts are measured on it, so it stands still while the run is
// dead, suspended or waiting for a person at the terminal.
class ActiveClock {
 public:
  explicit ActiveClock(io::Loop& loop) : loop_{loop} {}

  io::Duration now() const { return pauses_ > 0 ? banked_ : banked_ + (loop_.steady_time() - resumed_at_); }

  void start_from(io::Duration recorded) {
    banked_ = recorded;
    resume();
  }
  void pause() {
    banked_ = now();
    ++pauses_;
  }
  void resume() {
    if (--pauses_ == 0) resumed_at_ = loop_.steady_time();
  }

 private:
  io::Loop& loop_;
  io::Duration banked_{};
  io::Duration resumed_at_{};
  // It starts paused.
  int pauses_ = 1;
};

// Calls back once the clock has reached `due`.
[[nodiscard]] io::Pending at_active_time(io::Loop& loop, const ActiveClock& clock, io::Duration due,
                                         io::Callback callback);

}  // namespace nexa::run
