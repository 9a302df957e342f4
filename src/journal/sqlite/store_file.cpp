#include "journal/sqlite/store_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "io/digest.h"
#include "journal/sqlite/key_index.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

// With NORMAL, SQLite syncs only around checkpoints, and a power cut can lose commits but not corrupt.
// Deleted rows are wiped, because damage could otherwise bring one back with its seal intact.
constexpr const char* connection_settings = R"(
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA cell_size_check = ON;
PRAGMA wal_autocheckpoint = 2000;
PRAGMA journal_size_limit = 16777216;
)";

// A commit writes whole pages, so they are small. An empty file has nothing that needs a rollback journal.
constexpr const char* new_file_settings = R"(
PRAGMA page_size = 2048;
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA synchronous = NORMAL;
)";

std::string encode(const Totals& totals) {
  Encoder encoder;
  encoder.word(totals.store_id).word(totals.generation).number(totals.last_run);
  encoder.number(totals.last_message).number(totals.last_body);
  for (const std::uint64_t size : totals.shelf_sizes) {
    encoder.number(size);
  }
  return encoder.seal(format_version);
}

Totals decode_totals(Decoder decoder) {
  Totals totals{decoder.word(), decoder.word(), decoder.signed_number(), decoder.signed_number(),
                decoder.signed_number()};
  for (std::uint64_t& size : totals.shelf_sizes) {
    size = decoder.number();
  }
  return totals;
}

// Every commit is in the log, or has been synced by the checkpoint that moved it out. SQLite keeps no locks
// on the log, so closing a descriptor of ours drops none. It is opened now so as to hear of every later
// failure.
std::function<void()> log_syncer(const std::string& log_path, std::vector<std::string> folders) {
  auto log = std::make_shared<io::Descriptor>(io::open_file(log_path, O_RDWR));
  return [log, log_path, folders = std::move(folders)]() mutable {
    if (::fdatasync(log->get()) != 0) {
      throw io::FileError(errno, "sync", log_path);
    }
    for (const std::string& folder : std::exchange(folders, {})) {
      io::sync_folder(folder);
    }
  };
}

}  // namespace

StoreFile::Transaction::Transaction(StoreFile& file, const char* begin) : database_(file.database()) {
  database_.run(begin);
  try {
    file.load_totals();
  } catch (...) {
    database_.roll_back();
    throw;
  }
}

StoreFile::StoreFile(std::string path, std::vector<std::string> folders, io::Loop& loop)
    : path_(std::move(path)), locks_(path_ + "-lock"), mark_(path_ + "-mark", current_boot_id()) {
  open();
  sync_.emplace(loop, log_syncer(path_ + "-wal", std::move(folders)));
}

StoreFile::~StoreFile() {
  database_.reset();
  // SQLite deletes the log only when all of it is in the file, and the file is on the disk.
  if (reached_ && ::access((path_ + "-wal").c_str(), F_OK) != 0) {
    mark_.note_synced(*reached_);
  }
}

io::Pending StoreFile::sync(GroupSync::Done done) {
  return sync_->wait([this, level = *reached_, done = std::move(done)](GroupSync::Failure failure) {
    if (!failure) {
      mark_.note_synced(level);
    }
    done(std::move(failure));
  });
}

void StoreFile::sync_now() {
  throw_if_failed(sync_->sync_now());
  mark_.note_synced(*reached_);
}

void StoreFile::throw_if_failed(const GroupSync::Failure& failure) {
  if (failure) {
    throw StoreFailure(*failure);
  }
}

void StoreFile::open() {
  const Locks::Held opening = locks_.lock_opening();
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0 && errno == ENOENT) {
    // Damage does not delete files: whoever did wants a new store.
    mark_.clear();
    io::open_file(path_, O_WRONLY | O_CREAT | O_EXCL, 0600);
  }
  // The mark is read first, because other processes keep moving both it and the store.
  const std::optional<Level> mark = mark_.read();
  const bool file_is_empty = status.st_size == 0;
  // SQLite would delete the log of an empty file, and fold a damaged log into the file. Both are evidence.
  if (mark && file_is_empty) {
    throw_behind_mark();
  }
  database_.emplace(path_).checkpoint_on_close(false);
  database_->run_script(connection_settings);

  if (has_tables()) {
    reached_ = mark;
    // A copy made by VACUUM INTO or .dump has lost the mode.
    use_write_ahead_log();
    load_totals();
  } else if (mark) {
    throw_behind_mark();
  } else {
    create_tables(file_is_empty);
  }
  database_->checkpoint_on_close(true);
}

bool StoreFile::has_tables() {
  return database_->query("SELECT 1 FROM sqlite_schema WHERE name = 'nexa_store'").next();
}

void StoreFile::create_tables(bool file_is_empty) {
  if (file_is_empty) {
    database_->run_script(new_file_settings);
  }
  use_write_ahead_log();
  if (file_is_empty) {
    // SQLite syncs the header of a log so that older frames cannot return. This log has none.
    database_->run_script("PRAGMA synchronous = OFF");
  }
  database_->run(begin_writing);
  database_->run_script(schema);
  KeyIndex(*database_).initialise();
  totals_ = {.store_id = io::hash64(io::random_hex(8))};
  database_->run("INSERT INTO nexa_store VALUES (?, x'')", format_version);
  commit();
  database_->run_script("PRAGMA synchronous = NORMAL");
}

void StoreFile::use_write_ahead_log() {
  Query mode = database_->query("PRAGMA journal_mode = WAL");
  if (!mode.next() || mode.blob(0) != "wal") {
    throw StoreFailure(
        fmt::format("cannot keep a write-ahead log for {}: put the store on a local disk", path_));
  }
  mode.next();
}

void StoreFile::load_totals() {
  // Later formats keep the version in the first column, whatever else they change.
  Query row = database_->query("SELECT * FROM nexa_store");
  const bool found = row.next();
  if (found && row.integer(0) > format_version) {
    throw StoreFailure(
        fmt::format("the store {} has format {}, and this release of Nexa reads format {}: upgrade Nexa",
                    path_, row.integer(0), format_version));
  }
  totals_ = decode_totals(database_->unseal(found ? row.blob(1) : "", format_version, "its header"));
  if (reached_ && reached_->store_id == totals_.store_id && reached_->generation > totals_.generation) {
    throw_behind_mark();
  }
  reached_ = {totals_.store_id, totals_.generation};
}

void StoreFile::commit() {
  ++totals_.generation;
  database_->run("UPDATE nexa_store SET totals = ?", encode(totals_));
  database_->run("COMMIT");
  reached_ = {totals_.store_id, totals_.generation};
  mark_.note_committed(*reached_);
}

void StoreFile::throw_behind_mark() const {
  throw StoreFailure(
      fmt::format("the store {0} is damaged, or is an older copy: its latest records are missing. Put back "
                  "the newest copy, "
                  "with its -wal file if it has one. To go on with what is left, delete {0}-mark; steps "
                  "whose records were "
                  "lost may then run again",
                  path_));
}

}  // namespace nexa::journal::sqlite
