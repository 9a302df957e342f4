#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/loop.h"

namespace nexa::journal::sqlite {

// Lets all who wait for the disk at the same time share one sync, which runs off the loop.
//
// The first failure is final. The kernel reports a lost write once and then counts the pages as clean, so a
// second try would succeed with the data still missing.
class GroupSync {
 public:
  using Failure = std::optional<std::string>;
  using Done = std::function<void(Failure)>;

  // `sync` owns what it touches, is called on one thread at a time, and throws if it fails.
  GroupSync(io::Loop& loop, std::function<void()> sync);

  // Calls back after a sync that began after this call.
  [[nodiscard]] io::Pending wait(Done done);
  // Blocks the loop.
  Failure sync_now();
  const Failure& failure() const { return failure_; }

 private:
  class Disk;

  void begin_round();
  void end_round(const Failure& failure);

  io::Loop& loop_;
  std::shared_ptr<Disk> disk_;
  Failure failure_;
  io::Pending round_;
  std::vector<std::weak_ptr<Done>> in_round_;
  std::vector<std::weak_ptr<Done>> for_next_round_;
};

}  // namespace nexa::journal::sqlite
