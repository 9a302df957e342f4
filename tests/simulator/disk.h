#pragma once

#include <set>

#include "journal/store.h"
#include "virtual_loop.h"

namespace nexa::simulator {

// The points of one journal write. One that asks for no sync passes them all.
enum class Moment : std::uint8_t { BeforeCommit, AfterCommit, AfterSync };

// What becomes of a journal write at one of its moments.
enum class Fate : std::uint8_t { GoesOn, Fails, NeverReturns };

// A store that breaks its contract on purpose, to prove that the checks can fail.
enum class Sabotage : std::uint8_t { None, IgnoresSync, SwapsOutcomes, DropsTrailingIntent };

// A store for one run, which knows what a power cut would take from it.
class Disk final : public journal::Store {
 public:
  Disk(VirtualLoop& loop, Random& random, Sabotage sabotage)
      : loop_{loop}, random_{random}, sabotage_{sabotage} {}

  std::function<Fate(Moment)> fate_at;
  // Called when a commit has changed what an operator would see.
  io::Callback on_summary;

  // Loses any number of the last commits that were not synced, perhaps with the run itself.
  void lose_power();
  bool has_run() const { return record_.has_value(); }
  const journal::RunRecord& record() const { return record_.value(); }
  const std::vector<journal::Entry>& journal() const { return entries_; }
  bool is_synced() const { return unsynced_.empty(); }
  std::size_t synced_entry_count() const;

  std::unique_ptr<journal::Lease> create(const journal::RunOrigin& origin,
                                         const std::vector<journal::StoredFile>& sources) override;
  std::unique_ptr<journal::Lease> acquire(std::string_view run_id) override;
  bool is_owned(std::string_view /*run_id*/) override { return is_owned_; }
  std::optional<journal::RunRecord> find(std::string_view run_id) override;
  std::vector<std::string> ids_starting_with(std::string_view, std::size_t) override { return {}; }
  std::vector<journal::RunRecord> list(const journal::RunFilter&) override { return {}; }
  std::vector<journal::Entry> entries(std::string_view run_id) override;
  std::vector<journal::StoredFile> sources(std::string_view /*run_id*/) override { return sources_; }
  bool post(std::string_view run_id, const journal::Message& message) override;
  std::vector<journal::Message> inbox(std::string_view /*run_id*/) override { return inbox_; }

  // The simulated programs use no queues and no records.
  std::map<journal::Status, std::size_t> count_by_status() override { return {}; }
  std::vector<journal::Claim> claim(const std::vector<std::string>&, std::int64_t, std::size_t) override {
    return {};
  }
  std::optional<std::int64_t> next_due(const std::vector<std::string>&, std::int64_t) override { return {}; }
  io::Pending watch_queues(io::Callback /*listener*/) override { return nullptr; }
  std::optional<journal::Record> record(std::string_view /*key*/) override { return {}; }
  std::vector<journal::Record> records(const journal::RecordRange&) override { return {}; }
  std::size_t count_records(std::string_view /*prefix*/) override { return 0; }
  io::Pending change(journal::Change, std::function<void(journal::ChangeResult)>) override {
    throw journal::StoreFailure{"the simulated disk keeps no records"};
  }
  std::size_t erase(const std::vector<std::string>& /*run_ids*/) override { return 0; }
  std::size_t prune(std::int64_t /*before_us*/) override { return 0; }

 private:
  class Lease;

  // How things stood before a commit. There was no summary before the run's creation.
  struct Undo {
    std::size_t entry_count = 0;
    std::optional<journal::RunSummary> summary;
    std::vector<journal::Message> inbox;
  };

  void apply(journal::Commit commit);

  VirtualLoop& loop_;
  Random& random_;
  Sabotage sabotage_;

  std::optional<journal::RunRecord> record_;
  std::vector<journal::StoredFile> sources_;
  std::vector<journal::Entry> entries_;
  std::vector<journal::Message> inbox_;
  std::set<std::string> once_keys_;
  std::int64_t message_count_ = 0;
  bool is_owned_ = false;
  io::Callback listener_;
  io::Pending announcing_;
  // Oldest first.
  std::vector<Undo> unsynced_;
};

// The entries that no retry has taken back.
std::vector<const journal::Entry*> standing_entries(const std::vector<journal::Entry>& journal);

}  // namespace nexa::simulator
