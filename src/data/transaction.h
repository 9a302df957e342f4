#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/effects.h"

// A transaction promises nothing until it commits. So its statements are journaled as reads, with its name
// among their arguments, and only its commit is a write. If a stay ends before that, the database forgets
// the statements and the journal does not: lost_transaction.h says what happens then.
namespace nexa::data {

// A call that a transaction has made.
struct Step {
  SharedOperation operation;
  // In the format of value/portable.h. Nothing if it failed.
  std::optional<std::string> result;
  // For a message.
  std::string description;
};

Step make_step(const Call& call, const std::optional<Value>& result);

struct Restoration {
  // Has the transaction open, and rolls it back when it is given up. Null if there is a refusal or
  // difference.
  Pool::Loan loan;
  // Why it could not begin.
  std::optional<Reply> refusal;
  // The first step whose result is not what it was.
  std::optional<std::string> difference;
};

// Begins a transaction and takes those steps again.
void restore(Database& database, SharedOperation opening, std::vector<Step> steps,
             std::function<void(Restoration)> done, Abandonment abandonment);

class Transaction : public std::enable_shared_from_this<Transaction> {
 public:
  Transaction(run::Task& owner, std::string name, SharedOperation opening);

  // Null once that task is gone.
  std::shared_ptr<run::Task> owner() const { return owner_.lock(); }
  // The same when a tool's body runs again under its keys, so that a commit which it has made is known again.
  const std::string& name() const { return name_; }
  const SharedOperation& opening() const { return opening_; }
  bool has_ended() const { return has_ended_; }
  // Woken when it ends.
  run::WaitList& watchers() { return watchers_; }

  // Runs the work in it, restoring it first if this stay has not begun it. If that finds a difference, the
  // reply is Missed, and `require_same` throws a Fault.
  void run(Database& database, Database::Work work, Database::Done done, Abandonment abandonment);
  void require_same() const;

  void add_step(const Call& call, const std::optional<Value>& result);
  // Does all its steps again, and commits them.
  Database::Work redo() const;
  // Rolls it back, and makes all its further calls fail.
  void spoil();
  bool is_spoiled() const { return is_spoiled_; }
  // Its connection will be closed rather than lent again.
  void soil_connection() { soils_connection_ = true; }
  void end();

 private:
  std::weak_ptr<run::Task> owner_;
  std::string name_;
  SharedOperation opening_;
  // Kept only until this stay begins it.
  std::vector<Step> steps_;
  bool was_begun_ = false;
  Pool::Loan loan_;
  std::optional<std::string> difference_;
  bool is_spoiled_ = false;
  bool soils_connection_ = false;
  bool has_ended_ = false;
  run::WaitList watchers_;
};

// For each of these the task must have its turn. `sql` is empty, or PostgreSQL's `BEGIN` with options.
vm::Routine<> begin(run::Task& task, std::shared_ptr<Session> session, std::string sql);
vm::Routine<Value> take_step(run::Task& task, Session& session, Call call, bool is_change);
vm::Routine<> commit(run::Task& task, Session& session);

}  // namespace nexa::data
