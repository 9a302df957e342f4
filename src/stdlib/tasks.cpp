// The tasks of `std.concurrent`.

#include <thread>

#include "run/effect.h"
#include "run/parallel.h"
#include "run/scheduler.h"
#include "run/waits.h"
#include "stdlib/handlers.h"
#include "stdlib/namespaces.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::stdlib {
namespace {

using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

class TaskHandle final : public Handle {
 public:
  TaskHandle(std::string_view type, std::shared_ptr<Task> task) : type_{type}, task_{std::move(task)} {}

  std::string_view type_name() const override { return type_; }
  std::string display() const override { return fmt::format("<{} {}>", type_, task_->id()); }
  Task& task() const { return *task_; }

 private:
  std::string_view type_;
  std::shared_ptr<Task> task_;
};

Task& task_in(const Value& value, std::string_view type = "task") {
  const auto* handle = handle_cast<TaskHandle>(value);
  if (handle == nullptr || handle->type_name() != type)
    raise(kinds::type, "expected a {}, got {}", type, abbreviate(value));
  return handle->task();
}

// The list, if the argument is the JSON text of one.
Value as_list_if_json(const Value& argument) {
  const std::optional<Value> parsed =
      argument.is(Tag::String) ? try_parse_json(argument.text()) : std::nullopt;
  return parsed && parsed->is(Tag::List) ? *parsed : argument;
}

std::vector<Value> to_handlers(Fiber& fiber, const Value& argument) {
  const Value list = as_list_if_json(argument);
  if (!list.is_sequence()) raise(kinds::type, "expected a list of handlers, got {}", abbreviate(list));
  std::vector<Value> handlers;
  for (const Value& item : list.items()) handlers.push_back(to_handler(fiber, item));
  return handlers;
}

Routine<Value> spawn(Fiber& fiber, Arguments arguments) {
  Task::Body body = [handler = to_handler(fiber, arguments[0]), rest = arguments[1]](Task& own) {
    return call_handler(own, handler, rest.items());
  };
  co_return make_handle<TaskHandle>("task", Task::of(fiber).spawn(std::move(body)));
}

Routine<Value> await_task(Fiber& fiber, Arguments arguments) {
  Task& awaited = task_in(arguments[0]);
  co_await Task::of(fiber).wait_for(awaited);
  co_return run::result_of(awaited.completion());
}

Routine<Value> try_await(Fiber& fiber, Arguments arguments) {
  const auto report = [](const char* status, Value result) {
    return make_map({{"status", status}, {"result", std::move(result)}});
  };
  Task& polled = task_in(arguments[0]);
  if (!polled.is_finished()) co_await run::note_empty_poll(Task::of(fiber));
  if (!polled.is_finished()) co_return report("running", {});

  const vm::Completion& completion = polled.completion();
  if (completion.stopped()) co_return report("cancelled", {});
  co_return completion.failed ? report("failed", completion.value.as_error().message)
                              : report("completed", completion.value);
}

Value cancel_task(Arguments arguments) {
  return task_in(arguments[0]).cancel();
}

Routine<Value> parallel(Fiber& fiber, Arguments arguments) {
  const std::vector<Value> handlers = to_handlers(fiber, arguments[0]);
  run::Branch branch = [&](Task& own, std::size_t index) { return call_handler(own, handlers[index]); };
  co_return co_await run::run_all(Task::of(fiber), handlers.size(), handlers.size(), std::move(branch));
}

Routine<Value> parallel_map(Fiber& fiber, Arguments arguments) {
  const Value items = to_sequence(as_list_if_json(arguments[0]));
  const Value handler = to_handler(fiber, arguments[1]);
  const Value& limit = arguments[2];
  if (!limit.is(Tag::Int) || limit.as_int() < 1)
    raise(kinds::value, "the limit must be 1 or more, not {}", abbreviate(limit));

  run::Branch branch = [&](Task& own, std::size_t index) {
    return call_handler(own, handler, {items.items()[index]});
  };
  co_return co_await run::run_all(Task::of(fiber), items.items().size(),
                                  static_cast<std::size_t>(limit.as_int()), std::move(branch));
}

bool has_succeeded(const vm::Completion& completion) {
  return !completion.failed;
}

Routine<Value> race(Fiber& fiber, Arguments arguments) {
  const std::vector<Value> handlers = to_handlers(fiber, arguments[0]);
  if (handlers.empty()) raise(kinds::value, "race needs at least one handler");
  run::Branch branch = [&](Task& own, std::size_t index) { return call_handler(own, handlers[index]); };
  const run::Gathered gathered = co_await run::gather(Task::of(fiber), handlers.size(), handlers.size(),
                                                      std::move(branch), has_succeeded);
  co_return run::result_of(gathered.completions[gathered.last]);
}

Routine<Value> call_later(Task& task, io::Duration delay, Value handler) {
  co_await run::sleep(task, delay);
  co_return co_await call_handler(task, std::move(handler));
}

Routine<Value> after(Fiber& fiber, Arguments arguments) {
  Task::Body body = [delay = to_delay(arguments[0]), handler = to_handler(fiber, arguments[1])](Task& own) {
    return call_later(own, delay, handler);
  };
  co_return make_handle<TaskHandle>("task", Task::of(fiber).spawn(std::move(body)));
}

// A tick is a task of its own, so that one under way finishes when its schedule is cancelled.
Routine<Value> tick(Task& task, Value handler) {
  try {
    co_await call_handler(task, std::move(handler));
  } catch (const Raised& raised) {
    task.scheduler().warn_of("a scheduled call failed", raised.error);
  }
  co_return Value{};
}

Routine<Value> keep_ticking(Task& task, io::Duration interval, Value handler) {
  const Task::Body body = [handler](Task& own) { return tick(own, handler); };
  while (true) {
    co_await run::sleep(task, interval);
    const std::shared_ptr<Task> ticking = task.spawn(body);
    co_await task.wait_for(*ticking);
  }
}

Routine<Value> schedule(Fiber& fiber, Arguments arguments) {
  const io::Duration interval = to_delay(arguments[0]);
  if (interval == io::Duration::zero()) raise(kinds::value, "the interval of a schedule must be positive");
  Task::Body body = [interval, handler = to_handler(fiber, arguments[1])](Task& own) {
    return keep_ticking(own, interval, handler);
  };
  co_return make_handle<TaskHandle>("schedule",
                                    Task::of(fiber).spawn(std::move(body), Task::Kind::Background));
}

Value cancel_schedule(Arguments arguments) {
  Task& scheduled = task_in(arguments[0], "schedule");
  return !scheduled.is_cancelled() && scheduled.cancel();
}

Routine<Value> sleep_ms(Fiber& fiber, Arguments arguments) {
  co_await run::sleep(Task::of(fiber), to_delay(arguments[0]));
  co_return Value{};
}

Routine<Value> thread_count(Fiber& fiber, Arguments /*arguments*/) {
  co_return run::observe(Task::of(fiber), "thread_count", make_map(),
                         [] { return std::thread::hardware_concurrency(); });
}

constexpr EffectClass pure = EffectClass::Pure;

const vm::Builtin builtins[] = {
    {{"spawn", "handler, *args", "Starts a task.", pure, "std.concurrent.spawn"}, spawn},
    {{"await_task", "task", "Waits for a task, and gives its result or raises its error.", pure,
      "std.concurrent.await_task"},
     await_task},
    {{"try_await", "task", "A task's status and result, without waiting for it.", pure,
      "std.concurrent.try_await"},
     try_await},
    {{"cancel_task", "task", "Stops a task at its next wait or loop turn. True if it was unfinished.", pure,
      "std.concurrent.cancel_task"},
     cancel_task},
    {{"parallel", "handlers: list|tuple|str", "Runs all at once, and gives their results in order.", pure,
      "std.concurrent.parallel"},
     parallel},
    {{"parallel_map", "items, f, limit: int = 8", "Calls `f` on each item, at most `limit` at once.", pure,
      "std.concurrent.parallel_map"},
     parallel_map},
    {{"race", "handlers: list|tuple|str", "The first success. The rest are cancelled.", pure,
      "std.concurrent.race"},
     race},
    {{"after", "delay, handler", "A task that starts after the duration.", EffectClass::Read,
      "std.concurrent.after"},
     after},
    {{"schedule", "interval, handler", "Waits, runs the handler, and repeats.", EffectClass::Read,
      "std.concurrent.schedule"},
     schedule},
    {{"cancel_schedule", "schedule", "Lets no further tick start. True if it was active.", pure,
      "std.concurrent.cancel_schedule"},
     cancel_schedule},
    {{"sleep_ms", "ms", "Waits for the duration.", EffectClass::Read, "std.concurrent.sleep_ms"}, sleep_ms},
    {{"thread_count", "", "The number of processors.", EffectClass::Observation,
      "std.concurrent.thread_count"},
     thread_count},
};

const vm::Builtin methods[] = {
    {{"task.$await", "self"}, await_task},
};

}  // namespace

vm::Builtins task_builtins() {
  return builtins;
}

vm::Builtins task_methods() {
  return methods;
}

}  // namespace nexa::stdlib
