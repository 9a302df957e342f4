#include "data/transaction.h"

#include "data/lost_transaction.h"
#include "data/stay.h"
#include "stdlib/outside.h"
#include "value/display.h"
#include "value/portable.h"

namespace nexa::data {
namespace {

using Kind = Reply::Kind;

constexpr std::string_view spoiled =
    "the transaction has been rolled back, because a statement in it was stopped";

// The worker takes its jobs in order, so its next borrower finds it outside any transaction.
Pool::Loan rolling_back(Pool::Loan loan) {
  Worker* worker = loan.get();
  return Pool::Loan{worker, [loan = std::move(loan)](Worker* returned) mutable {
                      returned->submit([](Link& link) {
                        if (link.current() != nullptr) link.current()->roll_back();
                      });
                      loan.reset();
                    }};
}

bool is_same(const Step& step, const Reply& reply) {
  if (reply.kind != Kind::Done || !step.result) return reply.kind != Kind::Done && !step.result;
  return reply.text == *step.result || to_portable(from_portable(reply.text)) == *step.result;
}

// Runs a function when it ends, unless it has been dismissed.
class Fallback {
 public:
  explicit Fallback(io::Callback action) : action_{std::move(action)} {}
  Fallback(const Fallback&) = delete;
  Fallback& operator=(const Fallback&) = delete;
  ~Fallback() {
    if (action_) action_();
  }

  void dismiss() { action_ = nullptr; }

 private:
  io::Callback action_;
};

// Other runs may be waiting for its locks, so it must not stay open until this run ends.
vm::Routine<Value> roll_back_if_left_open(std::shared_ptr<Session> session,
                                          std::shared_ptr<Transaction> transaction,
                                          std::shared_ptr<run::Task> owner, run::Task& task) {
  const run::WaitList::Membership membership{owner->watchers(), task};
  while (!transaction->has_ended() && !owner->is_finished()) co_await transaction->watchers().wait(task);
  if (!transaction->has_ended()) session->roll_back(task);
  co_return Value{};
}

}  // namespace

void restore(Database& database, SharedOperation opening, std::vector<Step> steps,
             std::function<void(Restoration)> done, Abandonment abandonment) {
  const auto taken = std::make_shared<const std::vector<Step>>(std::move(steps));
  const auto replies = std::make_shared<std::vector<Reply>>();
  const auto take_again = [taken, replies, opening = std::move(opening),
                           is_marked = !database.address().is_memory()](Link& link) {
    Reply begun = begin_transaction(link, *opening, is_marked);
    if (begun.kind != Kind::Done) return begun;
    for (const Step& step : *taken) replies->push_back(run_in_transaction(link, *step.operation));
    return begun;
  };
  database.pools().transactions->borrow(
      true, [=, done = std::move(done), abandonment = std::move(abandonment)](Pool::Loan loan) {
        if (loan) loan = rolling_back(std::move(loan));
        const auto compare = [=](const Reply& begun) {
          if (begun.kind != Kind::Done) return done({.refusal = begun});
          for (std::size_t index = 0; index < taken->size(); ++index) {
            if (!is_same((*taken)[index], (*replies)[index]))
              return done({.difference = (*taken)[index].description});
          }
          done({.loan = loan});
        };
        run_on(loan, take_again, compare, abandonment);
      });
}

Transaction::Transaction(run::Task& owner, std::string name, SharedOperation opening)
    : owner_{owner.weak_from_this()}, name_{std::move(name)}, opening_{std::move(opening)} {}

void Transaction::run(Database& database, Database::Work work, Database::Done done, Abandonment abandonment) {
  const auto go_on = [self = shared_from_this(), work = std::move(work), done, abandonment] {
    if (!self->loan_) return done({Kind::Failed, "the transaction has been rolled back"});
    run_on(self->loan_, work, done, abandonment);
  };
  if (was_begun_ || has_ended_) return go_on();

  const auto take_over = [self = shared_from_this(), go_on, done = std::move(done)](Restoration restored) {
    if (restored.refusal) return done(*restored.refusal);
    self->difference_ = std::move(restored.difference);
    if (self->difference_) return done({Kind::Missed});
    self->was_begun_ = true;
    self->steps_ = {};
    if (!self->has_ended_) self->loan_ = std::move(restored.loan);
    go_on();
  };
  restore(database, opening_, steps_, take_over, std::move(abandonment));
}

void Transaction::require_same() const {
  if (!difference_) return;
  throw run::Fault{fmt::format(
      "a transaction was lost when the run was interrupted, and cannot be made again: {} now has "
      "another result, and the run has acted on the first one. Nothing of it is committed. Put the "
      "data back as it was and resume, or cancel the run",
      *difference_)};
}

void Transaction::add_step(const Call& call, const std::optional<Value>& result) {
  if (!was_begun_) steps_.push_back(make_step(call, result));
}

Database::Work Transaction::redo() const {
  return [opening = opening_, steps = steps_](Link& link) {
    begin_transaction(link, *opening, false);
    for (const Step& step : steps) run_in_transaction(link, *step.operation);
    return commit_transaction(link, {});
  };
}

void Transaction::spoil() {
  is_spoiled_ = true;
  if (loan_ && soils_connection_) loan_->submit([](Link& link) { link.close(); });
  loan_.reset();
}

void Transaction::end() {
  has_ended_ = true;
  spoil();
  watchers_.wake_all();
}

Step make_step(const Call& call, const std::optional<Value>& result) {
  const Value sql = member(call.arguments, "sql");
  return {call.operation, result ? std::optional{to_portable(*result)} : std::nullopt,
          sql.is_null() ? std::string{call.name} : abbreviate(sql, 200)};
}

vm::Routine<> begin(run::Task& task, std::shared_ptr<Session> session, std::string sql) {
  if (session->transaction()) raise(kinds::database, "a transaction is already open, and they do not nest");
  Stay& stay = Stay::of(task);
  const std::string name = task.next_id().key_path;
  Value arguments = make_map({{"db", session->label()}, {"transaction", name}});
  if (!sql.empty()) arguments.own_map().set("sql", sql);

  Operation opening{.run = [sql, rowid = session->last_rowid(task)](Connection& connection) {
    connection.set_last_rowid(rowid);
    if (sql.empty()) {
      connection.begin(Connection::Purpose::Transaction);
    } else {
      connection.run(sql);
    }
    return "true";
  }};
  const auto transaction = std::make_shared<Transaction>(task, name, share(std::move(opening)));
  session->set_transaction(transaction);
  stay.watch(transaction);
  Fallback ending{[&] { session->end_transaction(); }};

  co_await session->wait_until_quiet(task);
  task.check_stop();
  if (transaction->has_ended()) raise(kinds::database, "`{}` has been closed", session->label().text());
  look_for_loss(task, session);
  const auto send = [&](Database::Done done, Abandonment abandonment) {
    const auto nothing = [](Link&) { return Reply{Kind::Done, "true"}; };
    transaction->run(*session->database_for_writing(task), nothing, std::move(done), std::move(abandonment));
  };
  const vm::Routine<Value> beginning = perform_read(task, "db.begin", arguments, send);
  co_await beginning;
  if (!task.id().empty() && !transaction->has_ended()) {
    task.spawn(std::bind_front(roll_back_if_left_open, session, transaction, task.shared_from_this()));
  }
  ending.dismiss();
}

vm::Routine<Value> take_step(run::Task& task, Session& session, Call call, bool is_change) {
  const std::shared_ptr<Transaction> transaction = session.transaction();
  if (transaction->is_spoiled()) raise(kinds::database, "{}", spoiled);
  call.arguments.own_map().set("transaction", transaction->name());
  task.check_stop();

  // A refused call is no step, but a replay could not tell it from one that failed.
  if (is_change && stdlib::is_model_call(task)) {
    const Value refusal = run::observe(task, "db.guard", make_map(), [&]() -> Value {
      try {
        stdlib::require_dangerous_tools(task, "change a database");
        return {};
      } catch (Raised& raised) {
        return std::move(raised.error);
      }
    });
    if (!refusal.is_null()) raise(refusal);
  }

  const auto send = [&](Database::Done done, Abandonment abandonment) {
    transaction->require_same();
    const auto work = [operation = call.operation](Link& link) {
      return run_in_transaction(link, *operation);
    };
    transaction->run(*session.database(task), work, std::move(done), std::move(abandonment));
  };
  const vm::Routine<vm::Completion> stepping =
      vm::capture(perform_read(task, call.name, call.arguments, send));
  vm::Completion completion = co_await stepping;
  if (completion.stopped()) {
    transaction->spoil();  // Nobody knows whether the statement ran.
  } else {
    transaction->add_step(call, completion.failed ? std::nullopt : std::optional{completion.value});
  }
  co_return std::move(completion).unwrap();
}

vm::Routine<> commit(run::Task& task, Session& session) {
  const std::shared_ptr<Transaction> transaction = session.transaction();
  if (!transaction) co_return;
  if (transaction->is_spoiled()) {
    session.roll_back(task);
    raise(kinds::database, "{}", spoiled);
  }

  WritePlan plan{.check = [&] { transaction->require_same(); }};
  plan.send = [&](const std::string& mark, Database::Done done) {
    const auto work = [mark](Link& link) { return commit_transaction(link, mark); };
    // A probe may need its connection.
    const auto let_go = [transaction, done = std::move(done)](const Reply& reply) {
      if (reply.kind != Kind::CannotMark) transaction->spoil();
      done(reply);
    };
    transaction->run(*session.database(task), work, let_go, {});
  };
  if (session.is_memory()) plan.redo = transaction->redo();
  Call call{"db.commit", make_map({{"db", session.label()}, {"transaction", transaction->name()}})};
  const vm::Routine<vm::Completion> committing =
      vm::capture(perform_write(task, session, std::move(call), std::move(plan)));
  vm::Completion completion = co_await committing;

  completion.stopped() ? session.roll_back(task) : session.end_transaction();
  session.note_rowid(task, std::move(completion).unwrap());
}

}  // namespace nexa::data
