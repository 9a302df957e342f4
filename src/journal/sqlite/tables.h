#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "journal/sqlite/database.h"
#include "journal/sqlite/format.h"
#include "journal/sqlite/key_index.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {

Shelf shelf_of(Status status);

// All that is stored of runs, apart from their journals. Each call belongs inside a transaction.
class Tables {
 public:
  Tables(Database& database, Totals& totals) : database_(database), totals_(totals), keys_(database) {}

  std::optional<RunNumber> find_run(std::string_view id);
  // Throws StoreFailure if there is no such run.
  RunNumber run_of(std::string_view id);
  std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit);
  // Newest first, for as long as `visit` returns true.
  void visit_runs(std::optional<Shelf> shelf, const std::function<bool(RunNumber, RunSummary&)>& visit);

  // Throws Conflict if the id is taken.
  RunNumber add_run(const RunOrigin& origin);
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

 private:
  // The numbers are stored.
  enum class Record : std::uint8_t { Origin, Sources, Text, Message };

  struct Source {
    std::string path;
    std::int64_t text_number = 0;
  };

  static std::int64_t place_of(Record kind, std::int64_t number);
  void write_record(Record kind, std::int64_t number, Encoder& body);
  template <class Decode>
  auto read_record(Record kind, std::int64_t number, const Decode& decode);
  void erase_record(Record kind, std::int64_t number);

  RunSummary decode_summary(RunNumber run, std::string_view sealed) const;
  std::uint64_t& size_of(Shelf shelf);
  std::vector<Source> source_list(RunNumber run);
  std::string text(std::int64_t number);
  std::int64_t add_text(const std::string& content);

  Database& database_;
  Totals& totals_;
  KeyIndex keys_;
};

}  // namespace nexa::journal::sqlite
