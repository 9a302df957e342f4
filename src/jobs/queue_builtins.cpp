// `JobQueue`, apart from enqueueing.

#include "io/digest.h"
#include "jobs/builtins.h"
#include "jobs/control.h"
#include "jobs/queue.h"
#include "jobs/site.h"
#include "run/payload.h"
#include "run/records.h"
#include "run/sandbox/confinement.h"
#include "value/display.h"

namespace nexa::jobs {
namespace {

using journal::Store;
using run::Attempt;
using run::Settle;
using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

constexpr Declaration showing{"JobQueue.status", "id: str|null",
                              "Where the job stands, as a map; null if there is none.", EffectClass::Read};
constexpr Declaration listing{"JobQueue.list_jobs", "status: str|null = null, limit: int = 50",
                              "Such maps, newest first.", EffectClass::Read};
constexpr Declaration counting{"JobQueue.stats", "", "How many jobs have each status.", EffectClass::Read};
// It only leads other runs, each of which has its own journal, so it is simply taken up again.
constexpr Declaration draining{
    "JobQueue.drain", "",
    "Works this program's jobs here, one at a time. Gives how many ended completed or dead.",
    EffectClass::Read};
constexpr Declaration cancelling{.name = "JobQueue.cancel",
                                 .parameters = "id: str|null",
                                 .help = "Cancels the job. True if it was unfinished.",
                                 .effect = EffectClass::Write,
                                 .result_schema = R"({"type": "boolean"})",
                                 .leaves_evidence = true};
constexpr Declaration retrying{.name = "JobQueue.retry",
                               .parameters = "id: str|null",
                               .help = "Queues a dead job again, with all its attempts. True if it was dead.",
                               .effect = EffectClass::Write,
                               .result_schema = R"({"type": "boolean"})",
                               .leaves_evidence = true};
constexpr Declaration clearing{.name = "JobQueue.clear_completed",
                               .help = "Deletes the completed, cancelled and expired jobs, and counts them.",
                               .effect = EffectClass::Write,
                               .result_schema = R"({"type": "integer"})",
                               .leaves_evidence = true};

Task& unconfined_task(Fiber& fiber) {
  Task& task = Task::of(fiber);
  run::refuse_if_confined(task, "use the job queue");
  return task;
}

// A duplicate's id is null, and names no job.
std::string id_in(const Value& given) {
  return given.is_null() ? "" : std::string{given.text()};
}

Routine<Value> status(Fiber& fiber, Arguments arguments) {
  return run::read_store(unconfined_task(fiber), showing, make_map({{"id", arguments[0]}}),
                         [id = id_in(arguments[0])](Store& store) {
                           const std::optional<Job> job = show_job(store, id);
                           return job ? describe_job(store, *job) : Value{};
                         });
}

Routine<Value> list(Fiber& fiber, Arguments arguments) {
  const Value& name = arguments[0];
  const std::optional<Status> wanted = name.is_null() ? std::nullopt : parse_status(name.text());
  if (!name.is_null() && !wanted)
    raise(kinds::value, "there is no status {}; there are {}", abbreviate(name), all_status_names());
  const Value& limit = arguments[1];
  if (!limit.is(Tag::Int) || limit.as_int() < 0)
    raise(kinds::value, "the limit must be a count from 0 up, not {}", abbreviate(limit));

  return run::read_store(unconfined_task(fiber), listing, make_map({{"status", name}, {"limit", limit}}),
                         [wanted, most = static_cast<std::size_t>(limit.as_int())](Store& store) {
                           std::vector<Value> described;
                           for (const Job& job : list_jobs(store, wanted, most))
                             described.push_back(describe_job(store, job));
                           return make_list(std::move(described));
                         });
}

Routine<Value> stats(Fiber& fiber, Arguments /*arguments*/) {
  return run::read_store(unconfined_task(fiber), counting, make_map(), count_jobs);
}

// Carries out a cancellation or a retry. The evidence is the job's life, if the order applied to it.
class Ordering final : public io::Activity {
 public:
  Ordering(Task& task, std::string job_id, Settle settle)
      : task_{task}, job_id_{std::move(job_id)}, settle_{std::move(settle)} {}

  // If it `is_repeat`, a refusal means that the first time got through.
  void give(const Declaration& what, std::int64_t life, bool is_repeat) {
    const run::World& world = task_.world();
    const Order order{world.store(),
                      world.loop,
                      job_id_,
                      life,
                      {.by = "run " + world.run_id, .at = world.loop.wall_time()}};
    const Ruled done = [this, is_repeat](const Ruling& ruling) { go_on(ruling, is_repeat); };
    order_ = &what == &cancelling ? cancel_job(order, task_.secrets(), done) : retry_job(order, done);
  }

 private:
  void go_on(const Ruling& ruling, bool is_repeat) {
    if (ruling.failure) {
      settle_(run::Unknown{*ruling.failure});
    } else if (ruling.needs_resume) {
      cleanup_ =
          task_.attachments().get<Site>().resume(task_, job_id_, [this] { settle_(run::Succeeded{true}); });
    } else {
      settle_(run::Succeeded{ruling.is_granted || is_repeat});
    }
  }

  Task& task_;
  std::string job_id_;
  Settle settle_;
  io::Pending order_;
  io::Pending cleanup_;
};

Routine<Value> give_order(Task& task, const Declaration& what, Value id, bool (*applies)(Status)) {
  const auto give = [&](const Attempt& attempt, Settle settle, bool is_repeat) -> io::Pending {
    if (attempt.evidence.is_null()) {
      settle(run::Succeeded{false});
      return nullptr;
    }
    auto ordering = std::make_unique<Ordering>(task, id_in(id), std::move(settle));
    ordering->give(what, run::integer_member(attempt.evidence, "life"), is_repeat);
    return ordering;
  };
  run::Effect effect{.declaration = &what, .arguments = make_map({{"id", id}})};
  effect.prepare = [&] {
    const std::optional<Job> job = find_job(task.world().store(), id_in(id));
    return job && applies(job->status) ? make_map({{"life", job->life}}) : Value{};
  };
  effect.start = [&](const Attempt& attempt, Settle settle) {
    return give(attempt, std::move(settle), false);
  };
  effect.probe = [&](const Attempt& attempt, Settle settle) {
    return give(attempt, std::move(settle), true);
  };
  co_return co_await run::perform(task, std::move(effect));
}

Routine<Value> cancel(Fiber& fiber, Arguments arguments) {
  return give_order(unconfined_task(fiber), cancelling, arguments[0],
                    [](Status current) { return !is_finished(current); });
}

Routine<Value> retry(Fiber& fiber, Arguments arguments) {
  return give_order(unconfined_task(fiber), retrying, arguments[0],
                    [](Status current) { return current == Status::Dead; });
}

Routine<Value> clear_completed(Fiber& fiber, Arguments /*arguments*/) {
  Task& task = unconfined_task(fiber);
  const run::World& world = task.world();
  const auto clear = [&](const Attempt& attempt) {
    return clear_jobs(world.store(), run::integer_member(attempt.evidence, "until_us"));
  };
  run::Effect effect{.declaration = &clearing, .arguments = make_map()};
  effect.prepare = [&] {
    const std::size_t count = count_clearable(world.store());
    return make_map({{"count", count}, {"until_us", world.loop.wall_time().count()}});
  };
  effect.start = [&](const Attempt& attempt, const Settle& settle) -> io::Pending {
    settle(run::Succeeded{clear(attempt)});
    return nullptr;
  };
  effect.probe = [&](const Attempt& attempt, const Settle& settle) -> io::Pending {
    clear(attempt);
    settle(run::Succeeded{member(attempt.evidence, "count")});
    return nullptr;
  };
  co_return co_await run::perform(task, std::move(effect));
}

Routine<Value> drain(Fiber& fiber, Arguments /*arguments*/) {
  Task& task = unconfined_task(fiber);
  if (task.attachments().get<CurrentJob>().stay)
    raise(kinds::runtime, "a job cannot drain the queue; call `JobQueue.drain` from a flow");

  const run::World& world = task.world();
  run::Effect effect{.declaration = &draining, .arguments = make_map()};
  effect.start = [&](const Attempt& attempt, Settle settle) {
    // The count is in the store, so that it outlives a crash halfway.
    const Stay::Tally tally{"job/drained/" + io::sha256_hex(attempt.key), world.run_id};
    return task.attachments().get<Site>().drain(task, tally, [&world, tally, settle = std::move(settle)] {
      try {
        const std::optional<journal::Record> count = world.store().record(tally.key);
        settle(run::Succeeded{count ? std::stoll(count->value) : 0});
      } catch (const journal::StoreFailure&) {
        settle(run::NeverHappened{});
      }
    });
  };
  co_return co_await run::perform(task, std::move(effect));
}

const vm::Builtin builtins[] = {
    {showing, status}, {listing, list},   {counting, stats},           {cancelling, cancel},
    {retrying, retry}, {draining, drain}, {clearing, clear_completed},
};

}  // namespace

vm::Builtins queue_builtins() {
  return builtins;
}

}  // namespace nexa::jobs
