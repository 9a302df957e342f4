#include "data/pool/worker.h"

#include <utility>

#include "io/post_box.h"

namespace nexa::data {
namespace {

constexpr std::chrono::milliseconds closing_allowance{500};

}  // namespace

Connection& Link::open() {
  if (connection_ && !connection_->is_usable()) close();
  if (!connection_) {
    connection_ = (address_.engine == Engine::Sqlite ? open_sqlite : open_postgres)(address_, interruption);
    applied_ = 0;
  }
  for (; applied_ < settings_.size(); ++applied_) {
    connection_->has_effects_table = false;  // It may have changed which tables are seen.
    settings_[applied_]->run(*connection_);
  }
  return *connection_;
}

std::string Link::apply(const SharedOperation& setting) {
  std::string result = setting->run(open());
  connection_->has_effects_table = false;
  settings_.push_back(setting);
  ++applied_;
  return result;
}

Worker::Worker(Address address, io::PostBox& post_box)
    : link_{std::move(address)}, post_box_{post_box}, thread_{[this] { work(); }} {}

void Worker::submit(Job job, io::Callback done, Abandonment abandonment) {
  if (!thread_.joinable()) return;
  callbacks_->push_back(std::move(done));
  {
    const std::scoped_lock lock{mutex_};
    queue_.push_back({std::move(job), std::move(abandonment)});
  }
  changed_.notify_one();
}

void Worker::stop() {
  if (!thread_.joinable()) return;
  link_.interruption.closing_time = Interruption::Clock::now() + closing_allowance;
  {
    const std::scoped_lock lock{mutex_};
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
  callbacks_.reset();
}

void Worker::work() {
  const auto call_back = [weak = std::weak_ptr{callbacks_}] {
    const auto callbacks = weak.lock();
    if (!callbacks) return;
    const io::Callback done = std::move(callbacks->front());
    callbacks->pop_front();
    if (done) done();
  };
  while (true) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return is_stopping_ || !queue_.empty(); });
    if (queue_.empty()) break;
    const Queued next = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();

    link_.interruption.is_abandoned = next.abandonment;
    if (!next.abandonment || !*next.abandonment) next.job(link_);
    post_box_.post(call_back);
  }
  link_.close();
}

}  // namespace nexa::data
