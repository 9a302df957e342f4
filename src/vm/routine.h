#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "value/objects.h"

namespace nexa::vm {
namespace detail {

struct PromiseBase {
  struct ResumeAwaiter {
    bool await_ready() const noexcept { return false; }
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> finished) const noexcept {
      return finished.promise().awaiter;
    }
    void await_resume() const noexcept {}
  };

  std::suspend_always initial_suspend() const noexcept { return {}; }
  ResumeAwaiter final_suspend() const noexcept { return {}; }
  void unhandled_exception() { exception = std::current_exception(); }

  // Set only once the routine has had to wait.
  std::coroutine_handle<> awaiter = std::noop_coroutine();
  std::exception_ptr exception;
};

template <class Result>
struct PromiseResult : PromiseBase {
  void return_value(Result value) { result.emplace(std::move(value)); }
  Result take() { return std::move(result).value(); }

  std::optional<Result> result;
};

template <>
struct PromiseResult<void> : PromiseBase {
  void return_void() const {}
  void take() const {}
};

}  // namespace detail

// Native code that can wait: for another routine, for a call back into the program, or for an effect.
// Its state is on the heap, so a waiting fiber needs no native stack. It starts when it is awaited, and
// destroying it while it waits runs only the destructors of its locals.
//
// Inside a `co_await` expression, g++ 12 destroys these twice: aggregate and capturing-lambda temporaries,
// and the result of `?:`. Name such a value first.
template <class Result = void>
class [[nodiscard]] Routine {
 public:
  struct promise_type : detail::PromiseResult<Result> {
    Routine get_return_object() { return Routine{std::coroutine_handle<promise_type>::from_promise(*this)}; }
  };

  Routine() = default;
  Routine(Routine&& other) noexcept : coroutine_{std::exchange(other.coroutine_, {})} {}
  Routine& operator=(Routine&& other) noexcept {
    std::swap(coroutine_, other.coroutine_);
    return *this;
  }
  ~Routine() {
    if (coroutine_) coroutine_.destroy();
  }

  // Runs until it first waits. A routine that never waits is a plain call, so a loop of them does not grow
  // the native stack even where the compiler makes no tail calls.
  void start() const { coroutine_.resume(); }
  bool is_done() const { return coroutine_.done(); }
  // Once done: gives the result, or throws what the routine threw.
  Result take() const {
    if (coroutine_.promise().exception) std::rethrow_exception(coroutine_.promise().exception);
    return coroutine_.promise().take();
  }

  bool await_ready() const {
    start();
    return is_done();
  }
  void await_suspend(std::coroutine_handle<> awaiter) const { coroutine_.promise().awaiter = awaiter; }
  Result await_resume() const { return take(); }

 private:
  explicit Routine(std::coroutine_handle<promise_type> coroutine) : coroutine_{coroutine} {}

  std::coroutine_handle<promise_type> coroutine_;
};

// How a call ended. C++ cannot wait inside a `catch`, so code that must wait after a failure takes one of
// these.
struct Completion {
  // The result; or, if it failed, the error or stop.
  Value value;
  bool failed = false;

  bool stopped() const { return failed && value.as_error().is_stop(); }
  Value unwrap() && {
    if (failed) raise(std::move(value));
    return std::move(value);
  }
};

inline Routine<Completion> capture(Routine<Value> routine) {
  Completion completion;
  try {
    completion.value = co_await routine;
  } catch (Raised& raised) {
    completion = {std::move(raised.error), true};
  } catch (Stopping& stopping) {
    completion = {std::move(stopping.stop), true};
  }
  co_return completion;
}

}  // namespace nexa::vm
