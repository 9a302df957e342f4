#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "journal/postgres/link.h"
#include "journal/postgres/wire.h"

namespace nexa::journal::postgres {

// Random and positive. A process that loses its lease goes on under a new one.
using OwnerId = std::int64_t;
constexpr OwnerId any_owner = 0;

// A call of one of the procedures that take effect once, however often they are sent.
struct Step {
  std::string procedure;
  std::vector<Parameter> arguments;
  bool is_synced = false;
  // Other steps have done nothing that matters if their answer is empty.
  bool always_writes = false;
};

struct Outcome {
  // Who took the step.
  OwnerId owner = any_owner;
  std::string answer;
  std::optional<std::string> failure;
  // With a failure: the step had no effect, so it may be tried again in parts, or under the next owner.
  bool is_untaken = false;
};

// What the server has told an owner.
struct News {
  std::vector<std::string> runs_with_messages;
  bool have_queues_changed = false;
  bool is_lease_lost = false;
};

// This process's row in nexa_owners, and the connection that keeps it. Its calls block, and are for one
// thread.
class Owner {
 public:
  Owner(std::string url, io::Duration lease);

  // Rides out a lost connection or a restart of the server. Gives up the lease if it cannot find out whether
  // the step was taken.
  Outcome take(const Step& step);
  // Renews the lease if that is due, and gives what has been heard since the last call.
  News keep_up();
  // Until `keep_up` may have something to do, or that descriptor is readable.
  void wait(int descriptor) const;
  // Lets go of all runs at once.
  void leave();

  // These may be called from any thread.
  OwnerId id() const { return id_; }
  // Whether that owner has at least half of its lease left.
  bool is_secure(OwnerId owner) const { return time_since_boot() < secure_until_.load() && owner == id_; }
  bool is_cut_off() const { return is_cut_off_; }
  void listen_to_queues() { wants_queues_ = true; }
  // From now on, a step fails rather than wait for the server to come back.
  void hurry() { is_hurried_ = true; }

 private:
  struct NumberedStep {
    Step step;
    std::int64_t previous = 0;
    std::int64_t number = 0;
  };

  void attach();
  std::string send(const NumberedStep& numbered, bool is_synced);
  void note_taken(NumberedStep numbered, bool was_synced);
  void disconnect();
  void give_up_lease();
  io::Duration time_until_renewal() const;

  const std::string url_;
  const io::Duration lease_;
  std::atomic<OwnerId> id_;
  std::atomic<io::Duration> secure_until_{};
  std::atomic<bool> is_cut_off_ = false;
  std::atomic<bool> wants_queues_ = false;
  std::atomic<bool> is_hurried_ = false;

  // Null until it is needed, and after it has ended.
  std::unique_ptr<io::postgres::Connection> connection_;
  bool is_registered_ = false;
  bool hears_queues_ = false;
  Outage outage_;
  io::Duration last_attempt_{};
  News news_;

  // A number is never used twice, not even that of a step that failed.
  std::int64_t last_number_ = 0;
  std::int64_t last_taken_ = 0;
  // What a crash of the server could lose.
  std::vector<NumberedStep> unsynced_;
  std::size_t unsynced_bytes_ = 0;
};

}  // namespace nexa::journal::postgres
