#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "journal/postgres/codec.h"
#include "journal/postgres/link.h"
#include "journal/postgres/wire.h"
#include "journal/store.h"

namespace nexa::journal::postgres {

struct RunRow {
  RunRecord record;
  bool is_owned = false;
  // It names an owner that is not there.
  bool is_orphan = false;
  bool has_had_message = false;
  JournalEnd journal;
};

class DamagedRun : public StoreFailure {
 public:
  DamagedRun(const StoreFailure& failure, std::string_view run_id)
      : StoreFailure(std::string(failure.what()) + " (run " + std::string(run_id) + ")"), run_id_(run_id) {}

  const std::string& run_id() const { return run_id_; }

 private:
  std::string run_id_;
};

// The connection on which the loop's thread reads and prunes. Each call is one round trip unless it says
// otherwise, waits for a server that is restarting, and throws StoreFailure.
class Reader {
 public:
  // Connects, and makes the store's tables if the database has none.
  explicit Reader(std::string url);

  // In the order asked for, less those that are missing.
  std::vector<RunRow> runs(const std::vector<std::string>& ids);
  std::vector<RunRow> runs(const RunFilter& filter);
  std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit);
  std::map<Status, std::size_t> count_by_status();
  std::optional<std::int64_t> next_due(const std::vector<std::string>& queues, std::int64_t now_us);

  std::vector<Entry> entries(std::string_view run_id);
  std::vector<StoredFile> sources(std::string_view run_id);
  std::vector<Message> inbox(std::string_view run_id);

  std::optional<Record> record(std::string_view key);
  std::vector<Record> records(const RecordRange& range);
  std::size_t count_records(std::string_view prefix);

  // These two take a round trip for every thousand runs.
  std::size_t erase(const std::vector<std::string>& run_ids, std::int64_t before_us);
  std::size_t prune(std::int64_t before_us);

 private:
  void check_format();
  Result query(const std::string& sql, const std::vector<Parameter>& parameters = {});
  std::vector<RunRow> select_runs(const std::string& sql, const std::vector<Parameter>& parameters);
  std::vector<Record> select_records(const std::string& rest, const std::vector<Parameter>& parameters);
  template <class Decode>
  auto decoded(const Decode& decode) const;

  std::string url_;
  // Null after it has ended.
  std::unique_ptr<io::postgres::Connection> connection_;
  Outage outage_;
};

// The argument for `queues bigint[]`.
Parameter queue_hashes(const std::vector<std::string>& queues);

}  // namespace nexa::journal::postgres
