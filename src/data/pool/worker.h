#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "data/pool/operation.h"
#include "io/loop.h"

namespace nexa::io {
class PostBox;
}

namespace nexa::data {

// A connection that is opened on first use, and again when it has been lost.
class Link {
 public:
  explicit Link(Address address) : address_{std::move(address)} {}

  Connection& open();
  // Null unless it is open.
  Connection* current() { return connection_.get(); }
  void close() { connection_.reset(); }

  // Runs a setting now, and again on each later connection. Gives its result.
  std::string apply(const SharedOperation& setting);
  // The same for one that can wait until the connection is next used.
  void apply_later(SharedOperation setting) { settings_.push_back(std::move(setting)); }

  Interruption interruption;

 private:
  Address address_;
  std::unique_ptr<Connection> connection_;
  std::vector<SharedOperation> settings_;
  // How many of them this connection has had.
  std::size_t applied_ = 0;
};

// Null, or set once nobody waits for a job.
using Abandonment = std::shared_ptr<const std::atomic<bool>>;

// A link and its thread. The loop's own threads would not do: a few statements that wait for a lock would
// take them all, and the journal could then not record the commit that frees it.
class Worker {
 public:
  // It must not throw, or touch a Value.
  using Job = std::function<void(Link&)>;

  Worker(Address address, io::PostBox& post_box);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  // Jobs run in order. `done` is called on the loop, even for an abandoned job, and may destroy this.
  void submit(Job job, io::Callback done = {}, Abandonment abandonment = {});
  // Gives the jobs that are left a moment to finish, and calls back for none.
  void stop();

 private:
  struct Queued {
    Job job;
    Abandonment abandonment;
  };

  void work();

  Link link_;
  io::PostBox& post_box_;
  // Only the loop's thread uses them.
  std::shared_ptr<std::deque<io::Callback>> callbacks_ = std::make_shared<std::deque<io::Callback>>();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Queued> queue_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace nexa::data
