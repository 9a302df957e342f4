#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "catalog/declaration.h"
#include "io/loop.h"
#include "run/task.h"
#include "value/objects.h"
#include "vm/routine.h"

// How native code reaches the outside. Every value named here is stored, so it must be plain data that
// `to_portable` brings back unchanged.
namespace nexa::run {

struct Succeeded {
  Value value;
};
// A write that gives the program a value but did not do its job: an HTTP status of 400 or above, or a
// non-zero exit. `nexa retry` may make it again.
struct Rejected {
  Value value;
};
// For a write, this says that it is known not to have happened, or to have ended in this error.
struct Failed {
  Value error;
};
// The write may have happened or not. The reason completes "its outcome is unknown: ...".
struct Unknown {
  std::string reason;
  // The process ended while the effect was under way.
  bool interrupted = false;
};
// It is certain that the effect did nothing, so it is made again.
struct NeverHappened {};
// The effect is under way, and wants something of the program first. See Effect::answer.
struct CalledBack {
  Value request;
};
using Outcome = std::variant<Succeeded, Rejected, Failed, Unknown, NeverHappened, CalledBack>;

using Settle = std::function<void(Outcome)>;

struct Attempt {
  // As declared, or as the enclosing tool has it.
  EffectClass effect_class = EffectClass::Read;
  // Unique to this effect among all runs, and the same on each of its attempts.
  std::string key;
  // What Effect::prepare gave.
  Value evidence;
  // Set if this does not begin the effect but goes on with it after a CalledBack: what `answer` gave.
  std::optional<Value> reply;
};

// Dollars, or any one currency, for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
  // For the part of the input that the provider has read from its cache, or written to it.
  double cache_read = input;
  double cache_write = input;
};

// Marks a model request, which counts against the run's budgets. Its result is a map that has
// "usage": {"input_tokens", "output_tokens"}, unless the provider reported none.
struct Metering {
  std::string agent;
  std::string model;
  std::optional<Price> price;
};

// One thing to be done outside. Its functions are called only live, never on replay, apart from `answer`.
// They may capture the calling routine's locals by reference.
struct Effect {
  // Gives the name, class and result shape.
  const Declaration* declaration = nullptr;
  // At the level of the program, as a map. Replay compares them, and operators read them.
  Value arguments;
  // Begins the work, and calls `settle` once, perhaps before it returns. Raising an error settles it as
  // Failed. If a read is cancelled, the activity is destroyed; a write is left to finish.
  std::function<io::Pending(const Attempt&, Settle settle)> start;

  // All below are optional.

  // Makes a declared write a keyed one.
  bool idempotent = false;
  // Called just before the beginning is recorded, and stored with it. Raising an error fails the effect.
  std::function<Value()> prepare;
  // Finds out from that evidence what became of a write whose outcome is unknown, and settles with
  // Succeeded, NeverHappened or Unknown.
  std::function<io::Pending(const Attempt&, Settle settle)> probe;
  // Runs program code for a CalledBack, on replay too. `start` is then called again, with the reply; if the
  // process has ended meanwhile, it settles as Unknown and interrupted.
  std::function<vm::Routine<Value>(const Value& request)> answer;
  std::optional<Metering> metering;
};

// Replays the effect or performs it, and gives its value or raises its error. An unknown outcome never gets
// out: the task waits here until it is resolved.
vm::Routine<Value> perform(Task& task, Effect effect);

// The value that `take` gives now, or that it gave the first time. It does not wait, and must not raise.
Value observe(Task& task, std::string_view name, const Value& arguments, const std::function<Value()>& take);

// A key like an Attempt's, new on each call and the same on replay.
std::string next_idempotency_key(Task& task);

}  // namespace nexa::run
