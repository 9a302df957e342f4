#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "journal/rules.h"
#include "journal/sqlite/journal.h"
#include "journal/sqlite/store_file.h"
#include "journal/sqlite/tables.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

// Other processes can commit between batches.
constexpr std::size_t runs_pruned_at_once = 256;

class SqliteLease final : public Lease {
 public:
  SqliteLease(StoreFile& file, Tables& tables, RunNumber run, Locks::Held lock)
      : file_(file), tables_(tables), run_(run), lock_(std::move(lock)), journal_(file.database(), run) {}

  Journal& journal() { return journal_; }

  void commit(Commit commit, Done done) override {
    std::optional<std::string> failure = try_to_store(commit);
    if (failure || !commit.sync) {
      done(std::move(failure));
    } else {
      sync_ = file_.sync(std::move(done));
    }
  }

  std::vector<Message> inbox() override {
    return file_.read([&] { return tables_.inbox(run_); });
  }

 private:
  std::optional<std::string> try_to_store(const Commit& commit) {
    const Journal::Position before = journal_.position();
    try {
      file_.write([&] { store(commit); });
      return std::nullopt;
    } catch (const StoreFailure& failure) {
      journal_.rewind(before);
      return failure.what();
    }
  }

  void store(const Commit& commit) {
    journal_.append(commit.entries);
    if (commit.summary) {
      tables_.set_summary(run_, *commit.summary);
    }
    for (const std::int64_t number : commit.messages_taken) {
      tables_.erase_message(run_, number);
    }
    if (!commit.sources.empty()) {
      tables_.set_sources(run_, commit.sources);
    }
  }

  StoreFile& file_;
  Tables& tables_;
  RunNumber run_;
  Locks::Held lock_;
  Journal journal_;
  io::Pending sync_;
};

class SqliteStore final : public Store {
 public:
  SqliteStore(std::string path, std::vector<std::string> folders, io::Loop& loop)
      : file_(std::move(path), std::move(folders), loop), tables_(file_.database(), file_.totals()) {}

  std::unique_ptr<Lease> create(const RunOrigin& origin, const std::vector<StoredFile>& sources) override {
    std::unique_ptr<SqliteLease> lease;
    file_.write([&] {
      const RunNumber run = tables_.add_run(origin);
      tables_.set_sources(run, sources);
      // Before the commit, so that the run is never seen without its owner.
      lease = take(run, origin.id);
      lease->journal().create();
    });
    return lease;
  }

  std::unique_ptr<Lease> acquire(std::string_view run_id) override {
    // So that the run cannot be pruned between finding it and taking it.
    auto lease = file_.read_with_writers_held_off([&] { return take(tables_.run_of(run_id), run_id); });
    file_.read([&] { lease->journal().read([](const Entry&) {}); });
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

  std::vector<Entry> entries(std::string_view run_id) override {
    std::vector<Entry> entries;
    file_.read([&] {
      Journal(file_.database(), tables_.run_of(run_id)).read([&](Entry& entry) {
        entries.push_back(std::move(entry));
      });
    });
    return entries;
  }

  std::vector<StoredFile> sources(std::string_view run_id) override {
    return file_.read([&] { return tables_.sources(tables_.run_of(run_id)); });
  }

  bool post(std::string_view run_id, const Message& message) override {
    bool added = false;
    file_.write([&] { added = tables_.add_message(tables_.run_of(run_id), message); });
    file_.sync_now();
    return added;
  }

  std::vector<Message> inbox(std::string_view run_id) override {
    return file_.read([&] { return tables_.inbox(tables_.run_of(run_id)); });
  }

  std::size_t prune(std::int64_t before_us) override {
    const std::vector<std::string> ids = file_.read([&] { return prunable_ids(before_us); });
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

 private:
  std::unique_ptr<SqliteLease> take(RunNumber run, std::string_view run_id) {
    Locks::Held lock = file_.locks().try_lock(run);
    if (!lock) {
      throw_owned(run_id);
    }
    return std::make_unique<SqliteLease>(file_, tables_, run, std::move(lock));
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
    std::optional<Shelf> shelf;
    if (filter.status || filter.only_unfinished) {
      shelf = filter.status ? shelf_of(*filter.status) : Shelf::Unfinished;
    }
    std::vector<RunRecord> records;
    tables_.visit_runs(shelf, [&](RunNumber run, RunSummary& summary) {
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
    tables_.visit_runs(std::nullopt, [&](RunNumber run, const RunSummary& summary) {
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
