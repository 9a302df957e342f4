#include "virtual_loop.h"

#include <algorithm>

namespace nexa::simulator {

using namespace std::chrono_literals;

class VirtualLoop::Timer final : public io::Activity {
 public:
  Timer(VirtualLoop& loop, Key key) : loop_{loop}, key_{key} {}
  ~Timer() override { loop_.timers_.erase(key_); }

 private:
  VirtualLoop& loop_;
  Key key_;
};

// Stalls are frequent enough to shrink the slices of a busy loop, which would otherwise cost real time.
io::Duration VirtualLoop::steady_time() const {
  if (quick_readings_ > 0) {
    --quick_readings_;
    return now_ += 1us;
  }
  return now_ += random_.one_in(5) ? 2ms + random_.up_to(3ms) : 1us + random_.up_to(500us);
}

io::Duration VirtualLoop::wall_time() const {
  constexpr io::Duration start = 1'800'000'000s;
  return start + (now_ += 1us);
}

io::Pending VirtualLoop::after(io::Duration delay, io::Callback callback) {
  return std::make_unique<Timer>(*this, add(delay, std::move(callback)));
}

io::Pending VirtualLoop::offload(io::Callback work, io::Callback done) {
  work();
  return after(random_.up_to(5ms), std::move(done));
}

VirtualLoop::Key VirtualLoop::add(io::Duration delay, io::Callback callback) {
  const Key key{now_ + std::max(delay, 0us), ++timer_count_};
  timers_.emplace(key, std::move(callback));
  return key;
}

void VirtualLoop::run_until(const std::function<bool()>& finished) {
  while (!timers_.empty() && !finished()) {
    if (const io::Duration due = timers_.begin()->first.first; due > now_) {
      now_ = due;
      quick_readings_ = random_.pick({0, 8, 20});
    }
    const auto ready = std::distance(timers_.begin(), timers_.upper_bound({now_, timer_count_}));
    const auto chosen = std::next(timers_.begin(), random_.between(0, static_cast<int>(ready) - 1));
    timers_.extract(chosen).mapped()();
  }
}

void VirtualLoop::run_for(io::Duration duration) {
  bool is_over = false;
  const io::Pending timer = after(duration, [&] { is_over = true; });
  run_until([&] { return is_over; });
}

}  // namespace nexa::simulator
