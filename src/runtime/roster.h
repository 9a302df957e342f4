#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "journal/store.h"
#include "value/objects.h"

// The workers of a store, for people to see. Each keeps a record under `job/worker/` fresh. Nothing else
// depends on these records, so a failure to write one is passed over.
namespace nexa::runtime {

// Keeps one worker on the roster for as long as it lasts.
class RosterEntry {
 public:
  // `describe` gives a map of what the worker has to say.
  RosterEntry(journal::Store& store, io::Loop& loop, std::function<Value()> describe);

  // Calls `done` on a later turn of the loop.
  void withdraw(io::Callback done);

 private:
  void renew();
  void change(journal::RecordEdits edits, const io::Callback& done);

  journal::Store& store_;
  io::Loop& loop_;
  std::function<Value()> describe_;
  std::string key_;
  io::Pending changing_;
  io::Pending timer_;
};

// Those maps, each with `last_seen_at`, of the workers that have been heard from lately.
std::vector<Value> live_workers(journal::Store& store, std::int64_t now_us);

}  // namespace nexa::runtime
