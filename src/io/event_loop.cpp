#include "io/event_loop.h"

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <optional>
#include <utility>

namespace nexa::io {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::size_t worker_threads = 4;
// Longer delays would overflow a clock that counts nanoseconds.
constexpr Duration longest_delay = std::chrono::years(100);

// Asio may run a handler after its activity has ended, so handlers reach the callback by a weak pointer.
class OneShot : public Activity {
 public:
  explicit OneShot(Callback callback) : callback_(std::make_shared<Callback>(std::move(callback))) {}

  auto trigger() const {
    return [weak = std::weak_ptr(callback_)] {
      if (const auto callback = weak.lock()) {
        std::exchange(*callback, nullptr)();
      }
    };
  }

 private:
  std::shared_ptr<Callback> callback_;
};

class Timer final : public OneShot {
 public:
  Timer(asio::io_context& context, Duration delay, Callback callback)
      : OneShot(std::move(callback)), timer_(context, std::clamp(delay, Duration::zero(), longest_delay)) {
    timer_.async_wait([fire = trigger()](error_code) { fire(); });
  }

 private:
  asio::steady_timer timer_;
};

class SignalListener final : public Activity {
 public:
  SignalListener(asio::io_context& context, int number, Callback callback)
      : signals_(context, number), callback_(std::make_shared<Callback>(std::move(callback))) {
    wait();
  }

 private:
  void wait() {
    signals_.async_wait([this, weak = std::weak_ptr(callback_)](error_code, int) {
      if (const auto callback = weak.lock()) {
        wait();
        (*callback)();
      }
    });
  }

  asio::signal_set signals_;
  std::shared_ptr<Callback> callback_;
};

class DescriptorWatch final : public Watch {
 public:
  DescriptorWatch(asio::io_context& context, int descriptor, std::function<void(Readiness)> ready)
      : descriptor_(context, descriptor), shared_(std::make_shared<Shared>(Shared{this, std::move(ready)})) {
    descriptor_.non_blocking(true);
  }

  ~DescriptorWatch() override {
    shared_->watch = nullptr;
    descriptor_.release();
  }

  // A wait that is no longer wanted is left to run: it may be wanted again, and then costs nothing.
  void want(Readiness wanted) override {
    wanted_ = wanted;
    wait(&Readiness::read, Stream::wait_read);
    wait(&Readiness::write, Stream::wait_write);
  }

 private:
  using Stream = asio::posix::stream_descriptor;
  using Direction = bool Readiness::*;

  struct Shared {
    // Null once the watch has ended.
    DescriptorWatch* watch;
    std::function<void(Readiness)> ready;
  };

  void wait(Direction direction, Stream::wait_type type) {
    if (wanted_.*direction && !std::exchange(waiting_.*direction, true)) {
      descriptor_.async_wait(type, [shared = shared_, direction](error_code) { wake(*shared, direction); });
    }
  }

  static void wake(Shared& shared, Direction direction) {
    if (shared.watch == nullptr) {
      return;
    }
    shared.watch->waiting_.*direction = false;
    if (shared.watch->wanted_.*direction) {
      Readiness readiness;
      readiness.*direction = true;
      shared.ready(readiness);
    }
    if (shared.watch != nullptr) {
      shared.watch->want(shared.watch->wanted_);
    }
  }

  Stream descriptor_;
  std::shared_ptr<Shared> shared_;
  Readiness wanted_;
  Readiness waiting_;
};

template <class Clock>
Duration time_on() {
  return std::chrono::duration_cast<Duration>(Clock::now().time_since_epoch());
}

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_turning{context.get_executor()};
  std::optional<asio::thread_pool> workers;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

EventLoop::~EventLoop() {
  if (state_->workers) {
    state_->workers->join();
  }
}

Duration EventLoop::steady_time() const {
  return time_on<std::chrono::steady_clock>();
}

Duration EventLoop::wall_time() const {
  return time_on<std::chrono::system_clock>();
}

Pending EventLoop::defer(Callback callback) {
  auto activity = std::make_unique<OneShot>(std::move(callback));
  // Asio queues what it finds ready behind what is posted already, so going last takes two hops.
  asio::io_context& context = state_->context;
  asio::post(context, [&context, fire = activity->trigger()] { asio::post(context, fire); });
  return activity;
}

Pending EventLoop::after(Duration delay, Callback callback) {
  return std::make_unique<Timer>(state_->context, delay, std::move(callback));
}

Pending EventLoop::offload(Callback work, Callback done) {
  if (!state_->workers) {
    state_->workers.emplace(worker_threads);
  }
  auto activity = std::make_unique<OneShot>(std::move(done));
  asio::post(*state_->workers,
             [&context = state_->context, work = std::move(work), fire = activity->trigger()] {
               work();
               asio::post(context, fire);
             });
  return activity;
}

void EventLoop::run_until(const std::function<bool()>& finished) {
  while (!finished()) {
    state_->context.run_one();
  }
}

std::unique_ptr<Watch> EventLoop::watch(int descriptor, Readiness wanted,
                                        std::function<void(Readiness)> ready) {
  auto watch = std::make_unique<DescriptorWatch>(state_->context, descriptor, std::move(ready));
  watch->want(wanted);
  return watch;
}

Pending EventLoop::on_signal(int number, Callback callback) {
  return std::make_unique<SignalListener>(state_->context, number, std::move(callback));
}

}  // namespace nexa::io
