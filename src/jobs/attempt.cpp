#include "jobs/attempt.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "jobs/stay.h"
#include "run/boundary.h"
#include "run/scheduler.h"
#include "run/waits.h"
#include "value/propagation.h"
#include "vm/function.h"
#include "vm/job.h"

namespace nexa::jobs {
namespace {

using run::Task;
using vm::Routine;

// A signal or `nexa resume` can bring a job here before its time.
Routine<> await_turn(Task& root, Stay& stay) {
  const Task::Level level{root};
  const Job& job = stay.job;
  while (true) {
    const Value wait = run::observe(root, "job.turn", make_map(), [&]() -> Value {
      const std::int64_t now_us = root.world().loop.wall_time().count();
      if (job.started_us != 0) return 0;
      if (job.has_lapsed(now_us)) return {};
      return std::max<std::int64_t>(job.turn_us() - now_us, 0);
    });
    if (wait.is_null()) break;
    if (wait.as_int() == 0) co_return;
    co_await run::sleep(root, io::Duration{wait.as_int()});
  }
  stay.has_expired = true;
  root.scheduler().stop({.status = journal::Status::Cancelled, .reason = "the job was not started in time"});
  root.check_stop();
}

// A retry replays what it keeps of the attempts before it, and the time which that took is not its own.
io::Duration time_allowed(Task& root, const Job& job) {
  const run::History& history = root.boundary().history();
  const io::Duration kept = history.active_time_at_rewind() - history.active_time();
  return run::to_duration(job.timeout_seconds, "the timeout") + std::max(kept, io::Duration::zero());
}

std::function<Value()> timeout_error(std::string_view what, const Job& job) {
  return [what, seconds = job.timeout_seconds] {
    return make_error(kinds::timeout, fmt::format("{} took longer than its timeout of {} s", what, seconds));
  };
}

// As in `main`, giving an `Err` is a failure.
Routine<Value> call_perform(vm::Fiber& fiber, Value perform, Value given) {
  Value named = make_map();
  for (const vm::FunctionInfo::Parameter& parameter : vm::function_info(perform)->parameters) {
    const Value* argument = given.as_map().find_text(parameter.name);
    if (argument != nullptr || !parameter.has_default)
      named.own_map().set(parameter.name, argument == nullptr ? Value{} : *argument);
  }
  std::vector<Value> none;
  const Value result = co_await fiber.call(perform, std::move(none), named);
  if (result.is(Tag::Err)) raise(propagated_error(result.unboxed()));
  co_return Value{};
}

Routine<Value> perform(Task& root, Stay& stay, const vm::DeclaredJob& declared, Value arguments) {
  const Value entry = vm::make_function("job", [&](vm::Fiber& fiber, const std::vector<Value>&) {
    stay.is_past_top_level = true;
    return call_perform(fiber, declared.perform, arguments);
  });
  co_await root.fiber().instance().run_function(root.fiber(), entry);
  co_await root.scheduler().outlast_other_tasks(root, false);
  co_return Value{};
}

// `exit(1)` is one. A cancellation is not.
bool is_failure(Task& root, const vm::Completion& completion) {
  const std::optional<run::RunStop>& stop = root.scheduler().run_stop();
  return completion.failed && (!stop || stop->status == journal::Status::Failed);
}

std::string message_of(Task& root, const Value& error) {
  const std::optional<run::RunStop>& stop = root.scheduler().run_stop();
  if (stop && stop->reason.empty()) return fmt::format("exit({})", stop->exit_code.value_or(1));
  return error.as_error().message;
}

Routine<> give_up(Task& root, const Job& job, Value on_failure, std::string message) {
  // A retry takes back all from the mark on, so nothing of `perform` may come after it.
  co_await root.scheduler().outlast_other_tasks(root, true);
  // What it writes when the job dies again is no repeat, and needs keys of its own.
  run::EffectId id = root.next_id();
  id.key_path += fmt::format(".{}", job.life);
  const Task::Level level{root, id};
  const Value attempts = run::observe(root, give_up_mark, make_map(), [&] { return Value{job.attempts}; });

  std::vector<Value> arguments{message, attempts};
  arguments.resize(std::min(arguments.size(), vm::function_info(on_failure)->parameters.size()));
  // The root's stack has been unwound down to the globals, so the call gets a task of its own.
  const std::shared_ptr<Task> handler = root.spawn([&job, on_failure, arguments](Task& task) {
    return run::with_deadline(task, run::to_duration(job.timeout_seconds, "the timeout"),
                              task.fiber().call(on_failure, arguments), timeout_error("`on_failure`", job));
  });
  co_await root.wait_for(*handler);
  if (const vm::Completion& ended = handler->completion(); ended.failed && !ended.stopped())
    root.scheduler().warn_of("`on_failure` failed", ended.value);
  co_await root.scheduler().outlast_other_tasks(root, false);
}

}  // namespace

Routine<Value> attempt_job(Task& root, Value arguments) {
  Stay& stay = *root.attachments().get<CurrentJob>().stay;
  Job& job = stay.job;
  const vm::DeclaredJob* declared = vm::find_job(root.fiber().instance(), job.name);
  if (declared == nullptr || declared->perform.is_null()) {
    throw run::Fault{fmt::format("this program has no `perform` for the job `{}`", job.name),
                     run::Fault::Kind::Refused};
  }

  co_await await_turn(root, stay);
  if (!std::exchange(job.has_open_attempt, true)) {
    ++job.attempts;
    job.started_us = root.world().loop.wall_time().count();
  }
  Routine<Value> performing =
      run::with_deadline(root, time_allowed(root, job), perform(root, stay, *declared, arguments),
                         timeout_error("the job", job));
  vm::Completion completion = co_await vm::capture(std::move(performing));

  // The count changes only in the commit that takes the run back, so a replay decides the same.
  if (is_failure(root, completion) && job.is_on_last_attempt() && !declared->on_failure.is_null()) {
    stay.is_past_top_level = true;
    const std::string message = message_of(root, completion.value);
    stay.given_up_for = root.secrets().redact_text(message);
    const Routine<> giving_up = give_up(root, job, declared->on_failure, message);
    co_await giving_up;
  }
  co_return std::move(completion).unwrap();
}

}  // namespace nexa::jobs
