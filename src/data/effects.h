#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "data/session.h"
#include "run/effect.h"

// Calls on a database as effects.
namespace nexa::data {

struct Call {
  // The effect's, and a literal.
  std::string_view name;
  Value arguments;
  SharedOperation operation;
};

// Work on a connection's thread, as an activity.
class Request final : public io::Activity {
 public:
  ~Request() override { *is_abandoned_ = true; }

  Abandonment abandonment() const { return is_abandoned_; }

 private:
  std::shared_ptr<std::atomic<bool>> is_abandoned_ = std::make_shared<std::atomic<bool>>(false);
};

// Performs a read effect whose live half is `send`.
vm::Routine<Value> perform_read(run::Task& task, std::string_view name, Value arguments,
                                std::function<void(Database::Done, Abandonment)> send);

struct WritePlan {
  enum class Manner : std::uint8_t {
    Atomic,
    // Outside any transaction. If a crash interrupts it, it runs again.
    Repeatable,
    // Outside any transaction. If a crash interrupts it, its outcome is unknown.
    Bare,
  };

  Manner manner = Manner::Atomic;
  // What an operator's word must fit.
  std::string_view result_schema;

  // These are for a commit, and otherwise empty.

  // Called before each attempt.
  std::function<void()> check;
  std::function<void(const std::string& mark, Database::Done)> send;
  // Does it again for a database in memory.
  Database::Work redo;
};

vm::Routine<Value> perform_write(run::Task& task, Session& session, Call call, WritePlan plan);

// Finds out what became of the attempt that has this evidence: Done, Missed, or else there is no telling.
void find_out(Database& database, const Value& evidence, Database::Done done, const Abandonment& abandonment);

// The task must have its turn. In its transaction, the call is a step of that.
vm::Routine<Value> read(run::Task& task, Session& session, Call call);
vm::Routine<Value> write(run::Task& task, Session& session, Call call, WritePlan plan = {});
// For what changes only the session's connection, which must be its own.
vm::Routine<Value> apply_setting(run::Task& task, Session& session, Call call);

}  // namespace nexa::data
