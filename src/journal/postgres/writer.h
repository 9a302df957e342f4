#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <variant>
#include <vector>

#include "io/post_box.h"
#include "journal/postgres/batch.h"
#include "journal/postgres/owner.h"

namespace nexa::journal::postgres {

// The thread that does all of a store's writing, in the order asked for, and renews its lease however busy
// the loop is. Writes that wait at the same time share a transaction, and so a round trip and a sync.
class Writer {
 public:
  // Is called on the loop, but may be destroyed on the other thread, so it must not capture a Value.
  using Done = std::function<void(const Outcome&)>;

  // `hear` is called on the loop. Neither the thread nor its connection starts before it is needed.
  Writer(std::string url, io::Duration lease, io::EventLoop& loop, std::function<void(const News&)> hear);
  // Finishes what has been asked for, unless the server is away, and lets go of every run.
  ~Writer();

  // It fails if `owner`, unless that is `any_owner`, has lost its lease. The answer to a change is a byte.
  void write(Write write, OwnerId owner, Done done);
  void release(const std::string& run_id, OwnerId owner);
  // Blocks. Throws StoreFailure.
  Outcome perform(std::variant<Write, Step> work);

  // So that a read sees them.
  void wait_for_release(std::string_view run_id);
  void wait_for_releases();

  void listen_to_queues();
  const Owner& owner() const { return owner_; }

 private:
  struct Job {
    std::variant<Write, Step> work;
    OwnerId owner = any_owner;
    // Is called on the writer's thread. A job without it ends that thread.
    std::function<void(Outcome)> finish;
  };

  void submit(Job job);
  void work();
  void release_again();
  std::size_t do_first(std::span<Job> jobs);
  void tell(io::Callback callback);

  Owner owner_;
  // What is posted to the loop holds this weakly, so none of it runs once the store has closed.
  std::shared_ptr<std::function<void(const News&)>> hear_;
  io::PostBox post_box_;
  io::Queue<Job> jobs_;

  std::mutex mutex_;
  std::condition_variable released_;
  std::multiset<std::string, std::less<>> releasing_;

  // Releases that the server refused, and when to send them again. Only for the writer's thread.
  std::vector<Job> refused_releases_;
  io::Duration next_release_{};

  std::thread thread_;
};

// For a run whose owner has lost its lease.
constexpr const char* lost_lease =
    "the lease is lost: this process was silent or cut off from the database for too long";

}  // namespace nexa::journal::postgres
