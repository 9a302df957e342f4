#pragma once

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "data/pool/database.h"
#include "run/task.h"

namespace nexa::data {

class Transaction;

// What stands behind one handle in one run. A replay builds it up again without touching any database, so
// all but `database` must do the same live and replayed.
class Session {
 public:
  // A file's path is as the program gave it. `label` is what the journal calls it. With a `memory_key`, a
  // database in memory is shared by the runs of this process.
  Session(Address address, Value label, std::string memory_key);

  Engine engine() const { return address_.engine; }
  bool is_memory() const { return address_.is_memory(); }
  bool shares_connections() const { return !is_memory() && !has_own_connection_; }
  const Value& label() const { return label_; }

  // Only for the live half of an effect. Both raise a PermissionError for a file that may not be used so.
  const std::shared_ptr<Database>& database(run::Task& task);
  const std::shared_ptr<Database>& database_for_writing(run::Task& task);

  // From now on it shares no connection.
  void keep_own_connection();
  // For what a replay has shown to be done, and a new connection lacks. It waits for the next live call.
  void redo_setting(SharedOperation setting);
  // For each write to memory that has succeeded. `redo` is empty if it was made in this stay.
  void count_memory_write(Database::Work redo);
  // Called as such a write is made.
  void note_memory_written(run::Task& task);

  // Returns once no other task's transaction is open. Raises a DatabaseError if the handle is closed.
  vm::Routine<> wait_for_turn(run::Task& task);
  // Returns once the calls that other tasks have begun have ended.
  vm::Routine<> wait_until_quiet(run::Task& task);
  // Counts a call as under way for as long as it lasts.
  class Use {
   public:
    explicit Use(Session& session) : session_{session} { ++session.uses_; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() {
      if (--session_.uses_ == 0) session_.quiet_.wake_all();
    }

   private:
    Session& session_;
  };

  // Null unless one is open.
  const std::shared_ptr<Transaction>& transaction() const { return transaction_; }
  void set_transaction(std::shared_ptr<Transaction> transaction) { transaction_ = std::move(transaction); }
  // What it has not committed is rolled back.
  void end_transaction();
  // The same with a note in the journal, by which a replay knows that no crash ended it.
  void roll_back(run::Task& task);
  void close(run::Task& task);

  // What SQLite's `last_insert_rowid()` gives that task.
  std::int64_t last_rowid(run::Task& task) const;
  // Takes it from a result that has one.
  void note_rowid(run::Task& task, const Value& result) const;

  // `_nexa_effects` has been refused, so writes are ordinary ones. Only live code may ask.
  bool cannot_mark = false;

 private:
  class Place;

  void open(run::Task& task);
  void catch_up(run::Task& task);
  std::string rowid_key() const;

  Address address_;
  Value label_;
  std::string memory_key_;
  bool has_own_connection_ = false;
  bool is_closed_ = false;
  // Null until a live call needs it.
  std::shared_ptr<Database> database_;
  // Why it may only be read, if so.
  std::string write_refusal_;

  std::vector<SharedOperation> settings_due_;
  // Each with its number among this run's writes to it.
  std::vector<std::pair<std::size_t, Database::Work>> writes_due_;
  std::size_t memory_writes_ = 0;

  std::shared_ptr<Transaction> transaction_;
  std::list<run::Task*> queue_;
  int uses_ = 0;
  run::WaitList quiet_;
};

}  // namespace nexa::data
