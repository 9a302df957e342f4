#include "run/effect.h"
#include "run/waits.h"
#include "stdlib/namespaces.h"

namespace nexa::stdlib {
namespace {

using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

Value observe_clock(Task& task) {
  return run::observe(task, "time.time", make_map(),
                      [&] { return std::chrono::duration<double>{task.world().loop.wall_time()}.count(); });
}

Routine<Value> time(Fiber& fiber, Arguments /*arguments*/) {
  co_return observe_clock(Task::of(fiber));
}

Routine<Value> sleep(Fiber& fiber, Arguments arguments) {
  co_await run::sleep(Task::of(fiber), run::to_duration(arguments[0], "the time to sleep"));
  co_return Value{};
}

Routine<Value> sleep_and_report(Fiber& fiber, Arguments arguments) {
  co_await sleep(fiber, arguments);
  co_return make_map({{"sleep", arguments[0]}});
}

const vm::Builtin builtins[] = {
    {{"time.time", "", "The seconds since 1970.", EffectClass::Observation}, time},
    {{"time.sleep", "seconds: int|float", "Waits until a deadline that holds across restarts.",
      EffectClass::Read},
     sleep},
    {{"std.time.sleep", "seconds: int|float", "Waits for that many seconds.", EffectClass::Read,
      "std.time.time_sleep"},
     sleep_and_report},
};

}  // namespace

vm::Builtins time_builtins() {
  return builtins;
}

}  // namespace nexa::stdlib
