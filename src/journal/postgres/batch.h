#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "journal/postgres/codec.h"
#include "journal/postgres/owner.h"
#include "journal/store.h"

namespace nexa::journal::postgres {

// What is added to one run, or makes it.
struct RunWrite {
  std::string id;
  // Only for a new run, which also needs a summary and sources.
  std::optional<RunOrigin> origin;
  bool is_mine = true;
  std::optional<RunSummary> summary;
  std::shared_ptr<const std::vector<StoredFile>> sources;
  // The journal's next row and its place. Empty if there is none.
  std::string entries;
  std::int64_t place = 0;
  // The journal's seal afterwards.
  std::int64_t seal = 0;
  std::vector<std::int64_t> messages_taken;

  static RunWrite of_new(NewRun run, bool is_mine);
};

// A commit, a change or the end of a lease. An empty one only renews the owner's lease.
struct Write {
  // A change is made only if its expectations hold and the ids of its runs are free. It is always synced.
  bool is_change = false;
  std::vector<Expectation> expected;
  RecordEdits records;
  std::vector<RunWrite> runs;
  // The id of a run to let go of.
  std::optional<std::string> released;
  bool is_synced = false;
};

// Writes that share one transaction, as the arguments of the procedure nexa_write.
class Batch {
 public:
  // False, with nothing added, if the write must wait for the next batch. It must outlive this object.
  bool add(const Write& write);
  Step step() const;

 private:
  void add_edit(const char* verb, std::string_view key, const std::optional<std::string>& value = {},
                const Record& record = {});
  void add_run(const RunWrite& run, std::optional<std::int64_t> change);
  void add_origin(const std::optional<RunOrigin>& origin);
  void add_summary(const RunWrite& run);

  std::size_t writes_ = 0;
  std::size_t bytes_ = 0;
  std::int64_t changes_ = 0;
  bool is_synced_ = false;
  std::set<std::string_view> ids_;
  std::set<std::int64_t> locks_;

  Sources sources_;
  // Most runs of a batch are of one program, whose digest is then taken once.
  const std::vector<StoredFile>* last_files_ = nullptr;
  std::string last_digest_;

  Texts edit_verbs_, run_sources_, run_statuses_;
  Bytes edit_keys_, edit_values_, edit_runs_, run_ids_, run_origins_, run_summaries_, run_entries_,
      taken_runs_, released_;
  Integers edit_expiries_, run_changes_, run_programs_, run_queues_, run_priorities_, run_updates_,
      run_dues_alone_, run_dues_with_message_, run_messages_seen_, run_places_, run_seals_, taken_numbers_;
  Flags run_are_mine_, run_began_writes_;
};

}  // namespace nexa::journal::postgres
