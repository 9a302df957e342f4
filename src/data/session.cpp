#include "data/session.h"

#include "data/databases.h"
#include "data/file_guard.h"
#include "data/stay.h"
#include "data/transaction.h"
#include "run/effect.h"

namespace nexa::data {

// A task's place in the queue for its turn. Only the first is ever woken.
class Session::Place {
 public:
  Place(std::list<run::Task*>& queue, run::Task& task)
      : queue_{queue}, place_{queue.insert(queue.end(), &task)} {}
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() {
    const bool was_first = is_first();
    queue_.erase(place_);
    if (was_first && !queue_.empty()) queue_.front()->wake();
  }

  bool is_first() const { return place_ == queue_.begin(); }

 private:
  std::list<run::Task*>& queue_;
  std::list<run::Task*>::iterator place_;
};

Session::Session(Address address, Value label, std::string memory_key)
    : address_{std::move(address)}, label_{std::move(label)}, memory_key_{std::move(memory_key)} {}

const std::shared_ptr<Database>& Session::database(run::Task& task) {
  if (!database_) open(task);
  if (!settings_due_.empty() || !writes_due_.empty()) catch_up(task);
  return database_;
}

const std::shared_ptr<Database>& Session::database_for_writing(run::Task& task) {
  database(task);
  if (!write_refusal_.empty()) raise(kinds::permission, "{}", write_refusal_);
  return database_;
}

void Session::open(run::Task& task) {
  Databases* databases = task.attachments().get<Access>().databases;
  if (databases == nullptr) raise(kinds::database, "this host offers no databases");
  if (is_memory()) {
    database_ =
        memory_key_.empty() ? databases->unshared({}) : databases->shared_memory(memory_key_, label_.text());
    if (!memory_key_.empty()) Stay::of(task).use_memory(database_);
    return;
  }
  Address address = address_;
  if (engine() == Engine::Sqlite) {
    try {
      FileGuard::Finding file = FileGuard{task}.examine(address.place);
      address.place = std::move(file.path);
      address.is_read_only = !file.write_refusal.empty();
      write_refusal_ = std::move(file.write_refusal);
    } catch (const Failure& failure) {
      raise(*failure.kind, "{}", failure.what());
    }
  }
  database_ = has_own_connection_ ? databases->unshared(address) : databases->shared(address);
}

// Either kind has one connection, which takes its work in order.
void Session::catch_up(run::Task& task) {
  Pool& pool = *database_->pools().writes;
  const auto ignore = [](const Reply&) {};
  for (SharedOperation& setting : std::exchange(settings_due_, {})) {
    const auto apply = [setting = std::move(setting)](Link& link) {
      link.apply_later(setting);
      return Reply{};
    };
    run_on(pool, apply, ignore);
  }
  for (auto& [number, redo] : std::exchange(writes_due_, {})) {
    std::size_t& made = database_->writes_by_run[Stay::of(task).run_key()];
    if (number <= made) continue;
    made = number;
    run_on(pool, std::move(redo), ignore);
  }
}

void Session::keep_own_connection() {
  if (!shares_connections()) return;
  has_own_connection_ = true;
  database_.reset();
}

void Session::redo_setting(SharedOperation setting) {
  settings_due_.push_back(std::move(setting));
}

void Session::count_memory_write(Database::Work redo) {
  ++memory_writes_;
  if (redo) writes_due_.emplace_back(memory_writes_, std::move(redo));
}

void Session::note_memory_written(run::Task& task) {
  ++database(task)->writes_by_run[Stay::of(task).run_key()];
}

vm::Routine<> Session::wait_for_turn(run::Task& task) {
  const bool is_owner = transaction_ && transaction_->owner().get() == &task;
  if (!is_owner && (transaction_ || !queue_.empty())) {
    const Place place{queue_, task};
    while (transaction_ || !place.is_first()) {
      const std::shared_ptr<run::Task> owner = transaction_ ? transaction_->owner() : nullptr;
      if (!place.is_first()) {
        co_await task.wait();
      } else if (owner && !owner->is_finished()) {
        co_await owner->watchers().wait(task);
      } else {
        roll_back(task);
      }
    }
  }
  if (is_closed_) raise(kinds::database, "`{}` has been closed", label_.text());
}

vm::Routine<> Session::wait_until_quiet(run::Task& task) {
  while (uses_ > 0) co_await quiet_.wait(task);
}

void Session::end_transaction() {
  if (!transaction_) return;
  std::exchange(transaction_, nullptr)->end();
  if (!queue_.empty()) queue_.front()->wake();
}

void Session::roll_back(run::Task& task) {
  if (!transaction_) return;
  // It may fall to any task, whose own effects must keep their numbers.
  const std::string id = "rollback:" + transaction_->name();
  const run::Task::Level level{task, {id, id}};
  run::observe(task, "db.rollback", make_map({{"db", label_}, {"transaction", transaction_->name()}}),
               [] { return Value{true}; });
  end_transaction();
}

void Session::close(run::Task& task) {
  is_closed_ = true;
  roll_back(task);
}

std::string Session::rowid_key() const {
  return std::string{"rowid "}.append(label_.text());
}

std::int64_t Session::last_rowid(run::Task& task) const {
  const Value rowid = member(task.inherited(), rowid_key());
  return rowid.is(Tag::Int) ? rowid.as_int() : 0;
}

void Session::note_rowid(run::Task& task, const Value& result) const {
  const Value rowid = member(result, "rowid");
  if (rowid.is(Tag::Int)) task.inherited().own_map().set(rowid_key(), rowid);
}

}  // namespace nexa::data
