#include "data/effects.h"

#include "data/stay.h"
#include "data/transaction.h"
#include "io/digest.h"
#include "run/boundary.h"
#include "run/payload.h"
#include "stdlib/outside.h"
#include "support/unicode.h"
#include "value/portable.h"

namespace nexa::data {
namespace {

using Kind = Reply::Kind;
using Manner = WritePlan::Manner;

constexpr std::size_t mark_bytes = 12;
// Each lasts for the busy timeout.
constexpr int probe_turns = 12;

run::Outcome outcome_of(const Reply& reply) {
  if (reply.kind == Kind::Failed) return run::Failed{make_error(*reply.error, repair_utf8(reply.text))};
  if (reply.kind == Kind::Unclear) return run::Unknown{repair_utf8(reply.text)};
  if (reply.kind != Kind::Done) return run::NeverHappened{};
  try {
    return run::Succeeded{from_portable(reply.text)};
  } catch (const Raised& raised) {
    return run::Unknown{"its result cannot be read: " + raised.error.as_error().message};
  }
}

// Waiting for another's transaction to end is better than asking an operator.
void run_patiently(const std::shared_ptr<Pool>& pool, const Database::Work& work, Database::Done done,
                   const Abandonment& abandonment, int turns) {
  const auto consider = [=, done = std::move(done)](const Reply& reply) {
    if (reply.kind != Kind::Failed || reply.text != locked_out || turns == 1) return done(reply);
    run_patiently(pool, work, done, abandonment, turns - 1);
  };
  run_on(*pool, work, consider, abandonment);
}

// One write and its recovery. Journals hold the evidence, which is one of these:
//
//   {"mark": TEXT, "had_table"?: true}   see pool/marks.h
//   {"memory": IDENTITY}                 it counts only in the database that has that identity
//   {"repeatable": true}                 making it again does no harm
//   null                                 nothing will show whether it happened
class Writing {
 public:
  Writing(run::Task& task, Session& session, const Call& call, WritePlan plan)
      : task_{task}, session_{session}, call_{call}, plan_{std::move(plan)} {}

  Value prepare() {
    if (plan_.check) plan_.check();
    stdlib::require_dangerous_tools(task_, "change a database");
    database_ = session_.database_for_writing(task_);
    if (session_.is_memory()) return make_map({{"memory", database_->identity()}});

    // The sync of this intent takes their results to the disk too.
    Stay::Marks& recorded = Stay::of(task_).recorded_marks;
    std::ranges::move(std::exchange(recorded, {}), std::back_inserter(earlier_marks_));

    if (plan_.manner == Manner::Repeatable) return make_map({{"repeatable", true}});
    if (plan_.manner == Manner::Bare || session_.cannot_mark) return {};
    Value evidence = make_map({{"mark", io::random_hex(mark_bytes)}});
    if (database_->had_effects_table) evidence.own_map().set("had_table", true);
    return evidence;
  }

  io::Pending start(const run::Attempt& attempt, run::Settle settle) {
    Stay::forget(std::exchange(earlier_marks_, {}));
    auto request = std::make_unique<Request>();
    const std::string mark{member_text(attempt.evidence, "mark")};
    Database::Done done = [this, mark, is_abandoned = request->abandonment(),
                           settle = std::move(settle)](const Reply& reply) {
      if (*is_abandoned) return;
      learn_from(reply, mark);
      settle(outcome_of(reply));
    };
    if (plan_.send) {
      plan_.send(mark, std::move(done));
    } else {
      database_->write({call_.operation, mark, plan_.manner != Manner::Atomic}, std::move(done));
    }
    return request;
  }

  io::Pending probe(const run::Attempt& attempt, run::Settle settle) {
    auto request = std::make_unique<Request>();
    const auto done = [settle = std::move(settle)](const Reply& reply) { settle(outcome_of(reply)); };
    find_out(*session_.database_for_writing(task_), attempt.evidence, done, request->abandonment());
    return request;
  }

  // Once its success is in the journal.
  void finish() {
    if (!landed_mark_.empty()) Stay::of(task_).recorded_marks.emplace_back(database_, landed_mark_);
    if (!session_.is_memory()) return;
    if (has_landed_) return session_.count_memory_write({});
    if (plan_.redo) return session_.count_memory_write(plan_.redo);
    const Write write{.operation = call_.operation, .is_bare = plan_.manner != Manner::Atomic};
    session_.count_memory_write([write](Link& link) { return run_writes(link, {&write, 1}).front(); });
  }

 private:
  void learn_from(const Reply& reply, const std::string& mark) {
    if (reply.kind == Kind::CannotMark) session_.cannot_mark = true;
    if (reply.kind == Kind::NeedsNoTransaction) plan_.manner = Manner::Bare;
    if (reply.kind != Kind::Done) return;
    has_landed_ = true;
    landed_mark_ = mark;
    database_->had_effects_table |= !mark.empty();
    if (session_.is_memory()) session_.note_memory_written(task_);
  }

  run::Task& task_;
  Session& session_;
  const Call& call_;
  WritePlan plan_;
  std::shared_ptr<Database> database_;
  Stay::Marks earlier_marks_;
  // In this stay, and with no need of a probe.
  bool has_landed_ = false;
  std::string landed_mark_;
};

}  // namespace

void find_out(Database& database, const Value& evidence, Database::Done done,
              const Abandonment& abandonment) {
  const std::string mark{member_text(evidence, "mark")};
  const std::string_view memory = member_text(evidence, "memory");
  if (!mark.empty()) {
    const auto look = [mark, had_table = run::has_flag(evidence, "had_table")](Link& link) {
      return probe(link, mark, had_table);
    };
    run_patiently(database.pools().writes, look, std::move(done), abandonment, probe_turns);
  } else if (run::has_flag(evidence, "repeatable") || (!memory.empty() && memory != database.identity())) {
    done({Kind::Missed});
  } else {
    done({Kind::Unclear, "it was interrupted, and could leave no mark in `_nexa_effects`"});
  }
}

vm::Routine<Value> perform_read(run::Task& task, std::string_view name, Value arguments,
                                std::function<void(Database::Done, Abandonment)> send) {
  const Declaration declaration{.name = name, .effect = EffectClass::Read};
  run::Effect effect{.declaration = &declaration, .arguments = std::move(arguments)};
  effect.start = [&send](const run::Attempt&, run::Settle settle) {
    auto request = std::make_unique<Request>();
    send([settle = std::move(settle)](const Reply& reply) { settle(outcome_of(reply)); },
         request->abandonment());
    return io::Pending{std::move(request)};
  };
  co_return co_await run::perform(task, std::move(effect));
}

vm::Routine<Value> perform_write(run::Task& task, Session& session, Call call, WritePlan plan) {
  const Declaration declaration{
      .name = call.name, .effect = EffectClass::Write, .result_schema = plan.result_schema};
  Writing writing{task, session, call, std::move(plan)};
  run::Effect effect{.declaration = &declaration,
                     .arguments = call.arguments,
                     .start = std::bind_front(&Writing::start, &writing),
                     .prepare = std::bind_front(&Writing::prepare, &writing),
                     .probe = std::bind_front(&Writing::probe, &writing)};
  const std::size_t steps_before = task.boundary().step_count();
  Value result = co_await run::perform(task, std::move(effect));
  // A tool's body that runs again gets the result of its first pass, in no step.
  if (task.boundary().step_count() != steps_before) writing.finish();
  co_return result;
}

vm::Routine<Value> read(run::Task& task, Session& session, Call call) {
  if (session.transaction()) co_return co_await take_step(task, session, std::move(call), false);
  const Session::Use use{session};
  const auto send = [&](Database::Done done, Abandonment abandonment) {
    const auto work = [operation = call.operation](Link& link) { return run_read(link, *operation); };
    run_on(*session.database(task)->pools().reads, work, std::move(done), std::move(abandonment));
  };
  const vm::Routine<Value> reading = perform_read(task, call.name, call.arguments, send);
  co_return co_await reading;
}

vm::Routine<Value> write(run::Task& task, Session& session, Call call, WritePlan plan) {
  if (session.transaction()) co_return co_await take_step(task, session, std::move(call), true);
  const Session::Use use{session};
  const vm::Routine<Value> writing = perform_write(task, session, std::move(call), std::move(plan));
  co_return co_await writing;
}

vm::Routine<Value> apply_setting(run::Task& task, Session& session, Call call) {
  // Were it called off, the journal would not show whether the connection has it.
  const run::Task::Shield shield{task};
  const Session::Use use{session};
  bool is_live = false;
  const auto send = [&](Database::Done done, Abandonment abandonment) {
    is_live = true;
    const auto work = [setting = call.operation](Link& link) {
      return reply_of([&] { return Reply{Kind::Done, link.apply(setting)}; });
    };
    run_on(*session.database(task)->pools().reads, work, std::move(done), std::move(abandonment));
  };
  const vm::Routine<Value> applying = perform_read(task, call.name, call.arguments, send);
  Value result = co_await applying;
  if (!is_live) session.redo_setting(call.operation);
  co_return result;
}

}  // namespace nexa::data
