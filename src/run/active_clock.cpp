#include "run/active_clock.h"

#include <algorithm>

namespace nexa::run {
namespace {

class Alarm final : public io::Activity {
 public:
  Alarm(io::Loop& loop, const ActiveClock& clock, io::Duration due, io::Callback callback)
      : loop_{loop}, clock_{clock}, due_{due}, callback_{std::move(callback)} {
    wait(io::Duration{0});
  }

 private:
  void wait(io::Duration at_least) {
    timer_ = loop_.after(std::max(due_ - clock_.now(), at_least), [this] {
      if (clock_.now() < due_) {
        wait(std::chrono::milliseconds{5});  // The clock stood still for a while, and may still.
        return;
      }
      const io::Callback callback = std::move(callback_);
      callback();
    });
  }

  io::Loop& loop_;
  const ActiveClock& clock_;
  io::Duration due_;
  io::Callback callback_;
  io::Pending timer_;
};

}  // namespace

io::Pending at_active_time(io::Loop& loop, const ActiveClock& clock, io::Duration due,
                           io::Callback callback) {
  return std::make_unique<Alarm>(loop, clock, due, std::move(callback));
}

}  // namespace nexa::run
