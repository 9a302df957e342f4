#include "journal/sqlite/group_sync.h"

#include <exception>
#include <mutex>
#include <utility>

namespace nexa::journal::sqlite {
namespace {

struct Waiter final : io::Activity {
  std::shared_ptr<GroupSync::Done> done;
};

}  // namespace

// The part that is shared with other threads.
class GroupSync::Disk {
 public:
  explicit Disk(std::function<void()> sync) : sync_(std::move(sync)) {}

  // Of two syncs at once, only one would be told of a failure.
  Failure sync() {
    const std::scoped_lock lock(mutex_);
    if (!failure_) {
      try {
        sync_();
      } catch (const std::exception& error) {
        failure_ = error.what();
      }
    }
    return failure_;
  }

 private:
  std::mutex mutex_;
  std::function<void()> sync_;
  Failure failure_;
};

GroupSync::GroupSync(io::Loop& loop, std::function<void()> sync)
    : loop_(loop), disk_(std::make_shared<Disk>(std::move(sync))) {}

io::Pending GroupSync::wait(Done done) {
  auto waiter = std::make_unique<Waiter>();
  waiter->done = std::make_shared<Done>(std::move(done));
  for_next_round_.push_back(waiter->done);
  if (!round_) {
    begin_round();
  }
  return waiter;
}

GroupSync::Failure GroupSync::sync_now() {
  return failure_ = disk_->sync();
}

void GroupSync::begin_round() {
  in_round_ = std::exchange(for_next_round_, {});
  auto outcome = std::make_shared<Failure>();
  round_ = loop_.offload([disk = disk_, outcome] { *outcome = disk->sync(); },
                         [this, outcome] { end_round(*outcome); });
}

void GroupSync::end_round(const Failure& failure) {
  if (failure) {
    failure_ = failure;
  }
  const std::vector<std::weak_ptr<Done>> served = std::exchange(in_round_, {});
  round_.reset();
  if (!for_next_round_.empty()) {
    begin_round();
  }
  // Any of these may end the others, or this object.
  for (const std::weak_ptr<Done>& waiter : served) {
    if (const std::shared_ptr<Done> done = waiter.lock()) {
      (*done)(failure);
    }
  }
}

}  // namespace nexa::journal::sqlite
