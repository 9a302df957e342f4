// The run's own process: its input, environment, secrets and ending.

#include "io/sandbox.h"
#include "run/effect.h"
#include "run/prompt.h"
#include "run/sandbox/confinement.h"
#include "run/scheduler.h"
#include "run/tool_call.h"
#include "run/waits.h"
#include "stdlib/namespaces.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "vm/intrinsics.h"

namespace nexa::stdlib {
namespace {

using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

Value text_or(const std::optional<std::string>& text, Value absent) {
  return text ? Value{repair_utf8(*text)} : std::move(absent);
}

Value observe_variable(Task& task, std::string_view name) {
  return run::observe(task, "os.getenv", make_map({{"key", name}}),
                      [&] { return text_or(task.world().configuration.variable(name), {}); });
}

Routine<Value> input(Fiber& fiber, Arguments arguments) {
  Task& task = Task::of(fiber);
  if (!arguments[0].is_unset()) task.print(display(arguments[0]));
  const std::optional<std::string> line = co_await run::read_input_line(task);
  if (!line) raise(kinds::end_of_input, "there is no more input");
  co_return *line;
}

Routine<Value> ask_human(Fiber& fiber, Arguments arguments) {
  std::string question{arguments[0].text()};
  if (!arguments[1].text().empty()) question += fmt::format(" [{}]", arguments[1].text());
  question += ": ";
  const std::optional<std::string> line = co_await run::ask_for_line(Task::of(fiber), question);
  co_return line && !trim(*line).empty() ? Value{*line} : arguments[1];
}

Routine<Value> exit(Fiber& fiber, Arguments arguments) {
  Task& task = Task::of(fiber);
  const Value& code = arguments[0];
  if (code.is_null()) task.scheduler().exit(task, 0);
  if (code.is(Tag::Int) || code.is(Tag::Bool)) {
    if (code.as_int() < 0 || code.as_int() > 255)
      raise(kinds::value, "an exit code is from 0 to 255, not {}", code.as_int());
    task.scheduler().exit(task, static_cast<int>(code.as_int()));
  }
  task.scheduler().exit(task, 1, display(code));
  co_return Value{};
}

Routine<Value> getenv(Fiber& fiber, Arguments arguments) {
  Task& task = Task::of(fiber);
  const std::string_view name = arguments[0].text();
  if (run::is_confined(task)) {
    co_return io::sandbox_variable(name).empty() ? arguments[1] : Value{io::sandbox_variable(name)};
  }
  Value value = run::is_secret_name(name) ? text_or(task.world().configuration.variable(name), {})
                                          : observe_variable(task, name);
  co_return value.is_null() ? arguments[1] : value;
}

Routine<Value> secret(Fiber& fiber, Arguments arguments) {
  run::refuse_if_confined(Task::of(fiber), "read secrets");
  co_return text_or(Task::of(fiber).secrets().read(arguments[0].text()), arguments[1]);
}

Routine<Value> secret_in_block(Fiber& fiber, Arguments arguments) {
  run::refuse_if_confined(Task::of(fiber), "read secrets");
  co_return text_or(Task::of(fiber).secrets().read(arguments[0].text(), arguments[1].text()), "");
}

Routine<Value> program_folder(Fiber& fiber, Arguments /*arguments*/) {
  co_return repair_utf8(Task::of(fiber).world().program_folder);
}

Routine<Value> idempotency_key(Fiber& fiber, Arguments /*arguments*/) {
  co_return run::next_idempotency_key(Task::of(fiber));
}

struct TypeMode {
  Value name;
};

Routine<Value> type_mode(Fiber& fiber, Arguments /*arguments*/) {
  Task& task = Task::of(fiber);
  Value& mode = task.attachments().get<TypeMode>().name;
  if (mode.is_null()) {
    const Value setting = observe_variable(task, "NEXA_TYPE_MODE");
    mode = setting.is_null() || setting.text().empty() ? "warn" : to_lower(setting.text());
  }
  if (mode.text() != "warn" && mode.text() != "strict" && mode.text() != "forgiving") {
    raise(kinds::value, "NEXA_TYPE_MODE must be warn, strict or forgiving, not {}", abbreviate(mode));
  }
  co_return mode;
}

Routine<Value> outcome_unknown(Fiber& fiber, Arguments arguments) {
  return run::declare_outcome_unknown(Task::of(fiber), arguments[0]);
}

const vm::Builtin builtins[] = {
    {{"input", "prompt?", "The next line of standard input.", EffectClass::Read}, input},
    {{"std.ask_human", R"(prompt: str, default: str = "")",
      "Asks the user a question, and gives their answer, or the default if there is none.", EffectClass::Read,
      "std.ask_human.ask_human std.ask_human.call"},
     ask_human},
    {{"exit", "code = 0", "Stops the run, after its cleanup, with that exit code.", EffectClass::Pure,
      "sys.exit"},
     exit},
    {{"os.getenv", "key: str, default = null", "An environment variable.", EffectClass::Observation}, getenv},
    {{"secret", R"(key: str, default = "")", "A value from the configuration, which is never stored.",
      EffectClass::Pure, "secrets.get"},
     secret},
    {{"program_folder", "", "The folder of the file that the run was started with."}, program_folder},
    {{"idempotency_key", "", "A new key, which is the same on every attempt of this step."}, idempotency_key},
    {{vm::intrinsics::read_secret, "block: str, key: str"}, secret_in_block},
    {{vm::intrinsics::type_mode}, type_mode},
    {{vm::intrinsics::outcome_unknown, "error"}, outcome_unknown},
};

}  // namespace

vm::Builtins process_builtins() {
  return builtins;
}

}  // namespace nexa::stdlib
