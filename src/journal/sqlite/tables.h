#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "journal/sqlite/bodies.h"
#include "journal/sqlite/database.h"
#include "journal/sqlite/format.h"
#include "journal/sqlite/key_index.h"
#include "journal/sqlite/record_table.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {

// All that is stored of runs, apart from their journals. Each call belongs inside a transaction.
class Tables {
 public:
  Tables(Database& database, Totals& totals)
      : database_(database),
        totals_(totals),
        keys_(database),
        bodies_(database),
        records_(database, totals) {}

  RecordTable& records() { return records_; }

  std::optional<RunNumber> find_run(std::string_view id);
  // Throws StoreFailure if there is no such run.
  RunNumber run_of(std::string_view id);
  std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit);
  // Newest first, for as long as `visit` returns true. It skips some of the runs that the filter excludes.
  void visit_runs(const RunFilter& filter, const std::function<bool(RunNumber, RunSummary&)>& visit);

  // Throws Conflict if the id is taken.
  RunNumber add_run(const NewRun& added);
  void erase_run(RunNumber run);

  RunOrigin origin(RunNumber run);
  RunSummary summary(RunNumber run);
  void set_summary(RunNumber run, const RunSummary& summary);

  std::vector<StoredFile> sources(RunNumber run);
  void set_sources(RunNumber run, const std::vector<StoredFile>& sources);
  void erase_unused_texts();

  std::vector<Message> inbox(RunNumber run);
  bool add_message(RunNumber run, const Message& message);
  void erase_message(RunNumber run, std::int64_t number);
  // The runs that have been sent a later message than that one, and have not taken it.
  std::vector<RunNumber> recipients_after(std::int64_t message);

 private:
  struct Source {
    std::string path;
    std::int64_t text_number = 0;
  };

  Query select_runs(const RunFilter& filter, RunNumber below);
  RunSummary decode_summary(RunNumber run, std::string_view sealed) const;
  void place(RunNumber run, const RunSummary& summary);
  std::vector<Source> source_list(RunNumber run);
  std::string text(std::int64_t number);
  std::int64_t add_text(const std::string& content);

  Database& database_;
  Totals& totals_;
  KeyIndex keys_;
  Bodies bodies_;
  RecordTable records_;
};

}  // namespace nexa::journal::sqlite
