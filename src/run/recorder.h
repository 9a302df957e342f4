#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "journal/store.h"

namespace nexa::run {

// Gathers a run's new entries and commits them.
class Recorder {
 public:
  // Gives the run its place in a store. Called at the first commit, so a run without effects leaves nothing.
  using Enrol = std::function<std::unique_ptr<journal::Lease>()>;

  // For a new run.
  explicit Recorder(Enrol enrol) : enrol_{std::move(enrol)} {}
  // For a run with that many entries. `new_sources`, if not empty, go with the first commit.
  Recorder(std::unique_ptr<journal::Lease> lease, std::size_t entry_count, const journal::RunSummary& summary,
           std::vector<journal::StoredFile> new_sources = {});

  // Gives the entry's number.
  std::size_t append(journal::Entry entry);
  void take_message(std::int64_t number) { batch_.messages_taken.push_back(number); }
  // Fills in `began_write`.
  void set_summary(journal::RunSummary summary);

  // Whether the run is in a store, or has done something that puts it there.
  bool is_durable() const { return lease_ != nullptr || has_effect_; }
  bool has_work() const { return !batch_.entries.empty() || batch_.summary; }
  bool has_summary() const { return batch_.summary.has_value(); }
  std::size_t entry_count() const { return entry_count_; }
  bool began_write() const { return began_write_; }
  // How many entries are known to be synced, once the commit under way is done.
  std::size_t synced_count() const { return synced_count_; }
  std::vector<journal::Message> inbox() const;
  // As Lease::on_message, from whenever there is a lease.
  void on_message(io::Callback listener);

  // `done` gets the reason if it failed, perhaps before this returns.
  void commit(bool sync, journal::Lease::Done done);
  void release() { lease_.reset(); }

 private:
  Enrol enrol_;
  std::unique_ptr<journal::Lease> lease_;
  io::Callback listener_;
  journal::Commit batch_;
  std::size_t entry_count_ = 0;
  std::size_t synced_count_ = 0;
  bool has_effect_ = false;
  bool began_write_ = false;
};

}  // namespace nexa::run
