#pragma once

#include <coroutine>
#include <cstdint>
#include <limits>

#include "run/run.h"

// What the files that define Run share.
namespace nexa::run {

constexpr std::int64_t unlimited_turns = std::numeric_limits<std::int64_t>::max();

struct Run::Wakening {
  Run& run;
  bool comes_by_itself = false;

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> sleeper) const {
    run.sleeper_ = sleeper;
    if (comes_by_itself) run.wake();
  }
  void await_resume() const { run.last_yield_ = run.world_.loop.steady_time(); }
};

}  // namespace nexa::run
