#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <span>
#include <unordered_set>

#include "journal/rules.h"
#include "journal/sqlite/journal.h"
#include "journal/sqlite/leases.h"
#include "journal/sqlite/queues.h"
#include "journal/sqlite/store_file.h"
#include "journal/sqlite/tables.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

// Other processes can commit between batches.
constexpr std::size_t runs_pruned_at_once = 256;

class SqliteStore final : public Store {
 public:
  SqliteStore(std::string path, std::vector<std::string> folders, io::Loop& loop)
      : file_(std::move(path), std::move(folders), loop),
        tables_(file_.database(), file_.totals()),
        leases_(file_, tables_, loop) {}

  std::unique_ptr<Lease> create(const RunOrigin& origin, const std::vector<StoredFile>& sources) override {
    return leases_.create({origin,
                           std::make_shared<const std::vector<StoredFile>>(sources),
                           {.updated_us = origin.created_us}});
  }

  std::unique_ptr<Lease> create_lazily(NewRun run) override { return leases_.create_lazily(std::move(run)); }

  std::unique_ptr<Lease> acquire(std::string_view run_id) override {
    // So that the run cannot be pruned between finding it and taking it.
    auto lease = file_.read_with_writers_held_off([&] { return leases_.take(tables_.run_of(run_id)); });
    if (!lease) {
      throw_owned(run_id);
    }
    return lease;
  }

  bool is_owned(std::string_view run_id) override {
    const std::optional<RunNumber> run = file_.read([&] { return tables_.find_run(run_id); });
    return run && file_.locks().is_locked(*run);
  }

  std::optional<RunRecord> find(std::string_view run_id) override {
    std::optional<RunRecord> record = look_up(run_id);
    // Its owner may have finished it, and let go, between our reading the summary and asking for the lock.
    return record && record->summary.status == Status::Interrupted ? look_up(run_id) : record;
  }

  std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit) override {
    return file_.read([&] { return tables_.ids_starting_with(prefix, limit); });
  }

  std::vector<RunRecord> list(const RunFilter& filter) override {
    std::vector<RunRecord> records;
    for (RunRecord& record : file_.read([&] { return select(filter); })) {
      // A second look, for the same reason as in `find`.
      std::optional<RunRecord> current =
          record.summary.status == Status::Interrupted ? look_up(record.origin.id) : std::move(record);
      if (current && matches(filter, *current)) {
        records.push_back(std::move(*current));
      }
    }
    return records;
  }

  std::map<Status, std::size_t> count_by_status() override {
    const auto sizes = file_.read([&] { return file_.totals().shelf_sizes; });
    std::map<Status, std::size_t> counts;
    for (std::size_t shelf = 0; shelf < sizes.size(); ++shelf) {
      if (sizes.at(shelf) != 0) counts[shelves.at(shelf)] = sizes.at(shelf);
    }
    return counts;
  }

  std::vector<Entry> entries(std::string_view run_id) override {
    return file_.read([&] { return leases_.entries(tables_.run_of(run_id)); });
  }

  std::vector<StoredFile> sources(std::string_view run_id) override {
    return file_.read([&] { return tables_.sources(tables_.run_of(run_id)); });
  }

  bool post(std::string_view run_id, const Message& message) override {
    bool added = false;
    file_.write([&] { added = tables_.add_message(tables_.run_of(run_id), message); });
    file_.sync_now();
    leases_.look_for_news();
    return added;
  }

  std::vector<Message> inbox(std::string_view run_id) override {
    return file_.read([&] { return tables_.inbox(tables_.run_of(run_id)); });
  }

  std::vector<Claim> claim(const std::vector<std::string>& queues, std::int64_t now_us,
                           std::size_t limit) override {
    return file_.read_with_writers_held_off([&] {
      std::vector<Claim> claims;
      const auto is_free = [&](RunNumber run) {
        return !file_.locks().is_locked(run) && !unreadable_.contains(run);
      };
      for (const RunNumber run : due_runs(file_.database(), is_free, queues, now_us, limit)) {
        unreadable_.insert(run);
        RunRecord record = record_of(run, tables_.summary(run));
        unreadable_.erase(run);
        if (auto lease = leases_.take(run)) claims.push_back({std::move(record), std::move(lease)});
      }
      return claims;
    });
  }

  std::optional<std::int64_t> next_due(const std::vector<std::string>& queues, std::int64_t now_us) override {
    return file_.read([&] { return first_due_after(file_.database(), queues, now_us); });
  }

  io::Pending watch_queues(io::Callback listener) override {
    return leases_.watch_queues(std::move(listener));
  }

  std::optional<Record> record(std::string_view key) override {
    return file_.read([&] { return tables_.records().find(key); });
  }

  std::vector<Record> records(const RecordRange& range) override {
    return file_.read([&] { return tables_.records().list(range); });
  }

  std::size_t count_records(std::string_view prefix) override {
    return file_.read([&] { return tables_.records().count(prefix); });
  }

  io::Pending change(Change change, std::function<void(ChangeResult)> done) override {
    ChangeResult result;
    try {
      file_.write([&] { result.is_made = apply(change); });
    } catch (const StoreFailure& failure) {
      done({.failure = failure.what()});
      return nullptr;
    }
    if (!change.runs.empty()) leases_.look_for_news();
    // A refusal is synced too, since its caller goes on from what it found there.
    return file_.sync([result, done = std::move(done)](GroupSync::Failure failure) {
      done({.is_made = result.is_made && !failure, .failure = std::move(failure)});
    });
  }

  std::size_t erase(const std::vector<std::string>& run_ids) override {
    return erase_runs(run_ids, std::numeric_limits<std::int64_t>::max());
  }

  std::size_t prune(std::int64_t before_us) override {
    file_.write([&] { tables_.records().erase_expired(before_us); });
    return erase_runs(file_.read([&] { return prunable_ids(before_us); }), before_us);
  }

 private:
  bool apply(const Change& change) {
    if (!can_be_made(
            change, [&](std::string_view key) { return tables_.records().find(key); },
            [&](std::string_view id) { return tables_.find_run(id).has_value(); })) {
      return false;
    }
    tables_.records().apply(change.records);
    for (const NewRun& run : change.runs) Journal(file_.database(), tables_.add_run(run)).create();
    return true;
  }

  std::size_t erase_runs(const std::vector<std::string>& ids, std::int64_t before_us) {
    std::size_t count = 0;
    for (std::span rest = ids; !rest.empty();) {
      const std::span batch = rest.first(std::min(rest.size(), runs_pruned_at_once));
      rest = rest.subspan(batch.size());
      file_.write([&] {
        for (const std::string& id : batch) {
          count += prune_run(id, before_us) ? 1 : 0;
        }
        file_.database().run_script("PRAGMA incremental_vacuum");
      });
    }
    file_.write([&] {
      tables_.erase_unused_texts();
      file_.database().run_script("PRAGMA incremental_vacuum");
    });
    // The file shrinks only at a checkpoint.
    file_.database().run_script("PRAGMA wal_checkpoint(PASSIVE)");
    return count;
  }

  RunRecord record_of(RunNumber run, RunSummary summary) {
    if (depends_on_owner(summary.status)) {
      summary.status = status_of_live_run(file_.locks().is_locked(run));
    }
    return {tables_.origin(run), std::move(summary)};
  }

  std::optional<RunRecord> look_up(std::string_view run_id) {
    return file_.read([&] {
      const std::optional<RunNumber> run = tables_.find_run(run_id);
      return run ? std::optional(record_of(*run, tables_.summary(*run))) : std::nullopt;
    });
  }

  std::vector<RunRecord> select(const RunFilter& filter) {
    std::vector<RunRecord> records;
    tables_.visit_runs(filter, [&](RunNumber run, RunSummary& summary) {
      if (records.size() == filter.limit) {
        return false;
      }
      if (RunRecord record = record_of(run, std::move(summary)); matches(filter, record)) {
        records.push_back(std::move(record));
      }
      return true;
    });
    return records;
  }

  std::vector<std::string> prunable_ids(std::int64_t before_us) {
    std::vector<std::string> ids;
    tables_.visit_runs({}, [&](RunNumber run, const RunSummary& summary) {
      if (is_prunable(summary, before_us)) {
        ids.push_back(tables_.origin(run).id);
      }
      return true;
    });
    return ids;
  }

  // The run may have been retried, or pruned by another process, since it was chosen.
  bool prune_run(const std::string& id, std::int64_t before_us) {
    const std::optional<RunNumber> run = tables_.find_run(id);
    if (!run || !is_prunable(tables_.summary(*run), before_us) || file_.locks().is_locked(*run)) {
      return false;
    }
    Journal(file_.database(), *run).erase();
    tables_.erase_run(*run);
    return true;
  }

  StoreFile file_;
  Tables tables_;
  Leases leases_;
  // A damaged run fails one claim, which reports it, and is then passed over so that its queue goes on.
  std::unordered_set<RunNumber> unreadable_;
};

// Gives the folders that must be synced for the store to be found after a power cut.
std::vector<std::string> prepare_folder(const std::filesystem::path& folder) {
  std::vector<std::string> changed = {folder};
  for (const std::string& made : io::make_folders(folder)) {
    changed.push_back(io::folder_of(made));
    if (made.ends_with("/.nexa")) {
      std::filesystem::permissions(made, std::filesystem::perms::owner_all);
    }
  }
  const std::string ignore_path = folder / ".gitignore";
  if (folder.filename() == ".nexa" && ::access(ignore_path.c_str(), F_OK) != 0) {
    if (const std::error_code failure =
            io::write_all(io::open_file(ignore_path, O_WRONLY | O_CREAT).get(), "*\n")) {
      ::unlink(ignore_path.c_str());
      throw io::FileError(failure.value(), "write", ignore_path);
    }
  }
  return changed;
}

}  // namespace
}  // namespace nexa::journal::sqlite

namespace nexa::journal {

std::unique_ptr<Store> open_sqlite_store(const std::string& path, io::Loop& loop) {
  try {
    // However the file is named, all processes must meet at the same lock file.
    const std::filesystem::path file = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    if (!file.has_filename() || (exists(file) && !is_regular_file(file))) {
      throw StoreFailure(
          fmt::format("cannot open the store {}: it must be a file, such as store.sqlite3", path));
    }
    return std::make_unique<sqlite::SqliteStore>(file, sqlite::prepare_folder(file.parent_path()), loop);
  } catch (const std::system_error& error) {
    throw StoreFailure(fmt::format("cannot open the store {}: {}", path, error.what()));
  }
}

}  // namespace nexa::journal
