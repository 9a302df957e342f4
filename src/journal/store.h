#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "io/loop.h"
#include "journal/entry.h"
#include "journal/records.h"

namespace nexa::journal {

// The store cannot be read or written, is damaged, or was made by a later release.
class StoreFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A live process owns the run, or a run of that id exists already.
class Conflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Status : std::uint8_t {
  Running,
  Interrupted,
  WaitingApproval,
  Waiting,
  OutcomeUnknown,
  Completed,
  Failed,
  BudgetExhausted,
  TimedOut,
  Cancelled,
};

// As users see it, and as it is stored: `waiting_approval`.
std::string_view name_of(Status status);
std::optional<Status> parse_status(std::string_view name);
// True from `Completed` on.
bool is_finished(Status status);

// One file of a program. The first of a list is the one that was run.
struct StoredFile {
  std::string path;
  std::string text;

  bool operator==(const StoredFile&) const = default;
};

// The numbers are stored.
enum class Priority : std::uint8_t { Critical, High, Normal, Low };

// What is fixed when a run starts.
struct RunOrigin {
  std::string id;
  // Random. Joined to an effect's id, it gives that effect's idempotency key.
  std::string nonce;
  // Both absolute.
  std::string program_path;
  std::string working_folder;
  // JSON: what was called, with which inputs. Two runs do the same job if this and the program's path agree.
  std::string invocation;
  std::int64_t created_us = 0;
  // Workers claim runs by this name. If it is empty, none takes the run up.
  std::string queue;
  Priority priority = Priority::Normal;
};

// Where a run stands, so that listing runs reads no journal.
struct RunSummary {
  // Read back as `Interrupted` if it was stored as `Running` and nobody owns the run; and as `Running`
  // if it was stored as `Interrupted` and somebody does.
  Status status = Status::Running;
  bool began_write = false;
  // JSON: result, error, pending items, usage and limits.
  std::string detail;
  std::int64_t updated_us = 0;
  // When a worker should take the run up: a timer's end, or a job's turn. A finished run may have one too.
  // `due_time` in rules.h has the whole rule.
  std::optional<std::int64_t> due_us;
  // The run has looked at every message up to this number.
  std::int64_t last_message_seen = 0;
};

struct RunRecord {
  RunOrigin origin;
  RunSummary summary;
};

// A word from an operator to a run: a decision, a resolution, a signal or a cancellation. Only a run's
// owner writes its journal, so such a word waits in the run's inbox until the owner takes it in.
struct Message {
  // Given by the store. Grows in the order of posting, and is never reused.
  std::int64_t number = 0;
  // If not empty, the run accepts only one message with this key, ever: so no item is decided twice.
  std::string once_key;
  // JSON.
  std::string body;
};

// Stored wholly or not at all.
struct Commit {
  std::vector<Entry> entries;
  std::optional<RunSummary> summary;
  // The numbers of the messages that leave the inbox.
  std::vector<std::int64_t> messages_taken;
  // If not empty, the run's program from now on.
  std::vector<StoredFile> sources;
  RecordEdits records;
  // Every commit survives the death of the process. A synced one, and all before it, survive a power cut.
  bool sync = false;
};

// The sole right to add to one run's journal. It ends with this object, or with the process.
class Lease {
 public:
  // Gets the reason if the commit failed.
  using Done = std::function<void(std::optional<std::string> failure)>;

  virtual ~Lease() = default;

  // Calls `done` once, perhaps before it returns, and never after the lease has ended. `done` may end the
  // lease. One commit is under way at a time. If the lease ends first, the commit may or may not be stored.
  virtual void commit(Commit commit, Done done) = 0;
  // Oldest first.
  virtual std::vector<Message> inbox() = 0;
  // Calls back, within a second, when the inbox may have grown or the lease may have been lost. The call can
  // come from inside any call to the store, so the listener only takes note.
  virtual void on_message(io::Callback listener) = 0;
};

struct NewRun {
  RunOrigin origin;
  // Shared, since a server starts many runs of one program.
  std::shared_ptr<const std::vector<StoredFile>> sources;
  RunSummary summary;
};

// Needs no lease. It is made wholly, and on the disk, or not at all.
struct Change {
  std::vector<Expectation> expected;
  RecordEdits records;
  // They begin with no owner and an empty journal.
  std::vector<NewRun> runs;
};

struct ChangeResult {
  // False if an expectation did not hold, or a run's id was taken.
  bool is_made = false;
  // If set, the store failed, and the change may have been made or not.
  std::optional<std::string> failure;
};

struct Claim {
  RunRecord record;
  std::unique_ptr<Lease> lease;
};

struct RunFilter {
  std::optional<Status> status;
  bool only_unfinished = false;
  // Empty for any.
  std::string program_path;
  bool only_begun_to_write = false;
  // If not empty, only the runs that were made before the one of this id.
  std::string older_than;
  std::optional<std::size_t> limit;
};

// Any call may throw StoreFailure. A store outlives its leases.
class Store {
 public:
  virtual ~Store() = default;

  // Throws Conflict if the id is taken. Each distinct source text is stored once.
  virtual std::unique_ptr<Lease> create(const RunOrigin& origin, const std::vector<StoredFile>& sources) = 0;
  // For an id that is random. The run need not be stored before its first commit, which saves a transaction.
  virtual std::unique_ptr<Lease> create_lazily(NewRun run);
  // Throws Conflict if the run has an owner.
  virtual std::unique_ptr<Lease> acquire(std::string_view run_id) = 0;
  virtual bool is_owned(std::string_view run_id) = 0;

  virtual std::optional<RunRecord> find(std::string_view run_id) = 0;
  virtual std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit) = 0;
  // Newest first.
  virtual std::vector<RunRecord> list(const RunFilter& filter) = 0;
  // Interrupted runs count as running. A status that no run has is left out.
  virtual std::map<Status, std::size_t> count_by_status() = 0;
  // The whole journal. Damage is a StoreFailure, never a shorter list.
  virtual std::vector<Entry> entries(std::string_view run_id) = 0;
  virtual std::vector<StoredFile> sources(std::string_view run_id) = 0;

  // On the disk when it returns. False, with nothing changed, if the message's `once_key` has been used.
  virtual bool post(std::string_view run_id, const Message& message) = 0;
  virtual std::vector<Message> inbox(std::string_view run_id) = 0;

  // Takes ownerless runs of those queues that are due by `now_us`: by priority, then due time, then age.
  virtual std::vector<Claim> claim(const std::vector<std::string>& queues, std::int64_t now_us,
                                   std::size_t limit) = 0;
  // The first time after `now_us` at which a run of those queues falls due.
  virtual std::optional<std::int64_t> next_due(const std::vector<std::string>& queues,
                                               std::int64_t now_us) = 0;
  // Calls back, as `Lease::on_message` does, when any process may have queued a run or sent one a message.
  // An owner's death and the passing of time send no word, so a worker also looks by itself.
  [[nodiscard]] virtual io::Pending watch_queues(io::Callback listener) = 0;

  virtual std::optional<Record> record(std::string_view key) = 0;
  virtual std::vector<Record> records(const RecordRange& range) = 0;
  virtual std::size_t count_records(std::string_view prefix) = 0;
  // Calls `done` once, perhaps before it returns, unless the activity is destroyed first. That may be null.
  [[nodiscard]] virtual io::Pending change(Change change, std::function<void(ChangeResult)> done) = 0;

  // These delete only runs that are finished, ownerless and not due again; they free the space and count
  // them.
  virtual std::size_t erase(const std::vector<std::string>& run_ids) = 0;
  // Those last changed before that time; and the records that had expired by then.
  virtual std::size_t prune(std::int64_t before_us) = 0;
};

// For a command that is not turning the loop. False if the change is refused. Throws StoreFailure.
bool change_and_wait(Store& store, io::Loop& loop, Change change);

// Opens the store in that file, or creates it with its folders. Syncs run off the loop, and commits that
// wait at the same time share one.
std::unique_ptr<Store> open_sqlite_store(const std::string& path, io::Loop& loop);

// Keeps nothing beyond its own life. For `nexa test`.
std::unique_ptr<Store> open_memory_store();

}  // namespace nexa::journal
