#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <optional>

#include "io/loop.h"
#include "vm/routine.h"

// Between the loop's callbacks and routines.
namespace nexa::mcp {

// A value that one routine waits for. It goes on in a later turn, never inside the call that fills the slot.
template <class Content>
class Slot {
 public:
  explicit Slot(io::Loop& loop) : loop_{loop} {}

  // Only the first value counts.
  void fill(Content content) {
    if (content_) return;
    content_ = std::move(content);
    if (waiter_) wakening_ = loop_.defer([waiter = waiter_] { waiter.resume(); });
  }
  bool is_filled() const { return content_.has_value(); }

  bool await_ready() const { return is_filled(); }
  void await_suspend(std::coroutine_handle<> waiter) { waiter_ = waiter; }
  Content await_resume() { return std::move(content_).value(); }

 private:
  io::Loop& loop_;
  std::optional<Content> content_;
  std::coroutine_handle<> waiter_;
  io::Pending wakening_;
};

// Runs a routine as an activity of the loop. The routine must not throw.
template <class Result>
class Launch final : public io::Activity {
 public:
  Launch(io::Loop& loop, vm::Routine<Result> routine, std::function<void(Result)> done)
      : driver_{drive(loop, std::move(routine), std::move(done))} {
    driver_.start();
  }

 private:
  vm::Routine<> drive(io::Loop& loop, vm::Routine<Result> routine, std::function<void(Result)> done) {
    Result result = co_await routine;
    reporting_ = loop.defer([done, result] { done(result); });
  }

  io::Pending reporting_;
  vm::Routine<> driver_;
};

}  // namespace nexa::mcp
