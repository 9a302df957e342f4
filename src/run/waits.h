#pragma once

#include <optional>
#include <string>

#include "run/task.h"
#include "run/tool_call.h"

// Waiting for time and for people. A run in which all tasks wait for people is suspended.
namespace nexa::run {

// Raises a ValueError, naming `what`, unless the value is a number from 0 up. Centuries are cut short.
io::Duration to_duration(const Value& seconds, std::string_view what);

// Returns at the recorded deadline, however often the process restarts. Replay does not compare the
// duration, so it may be jittered.
vm::Routine<> sleep(Task& task, io::Duration duration);

// Gives what `body` gives, or null if it has to be stopped because the time has run out first.
// Like `sleep`, it keeps the run in this process.
vm::Routine<Value> with_time_limit(Task& task, io::Duration limit, vm::Routine<Value> body);

// A task looked for something and found nothing. Tasks switch only where they wait, so a loop of such looks
// would keep what it looks for from ever happening. After many in a row, this waits a moment.
vm::Routine<> note_empty_poll(Task& task);

struct Approval {
  // The tool's name, or the question.
  std::string name;
  // The call's arguments, or the details.
  Value arguments;
  // For a tool.
  std::optional<ToolCall> tool_call;
  // The JSON Schema that edited arguments must fit. Null if they cannot be edited.
  Value arguments_schema;
  std::optional<io::Duration> timeout;
};

struct Decision {
  bool approved = false;
  bool timed_out = false;
  std::string reason;
  // Null unless the operator edited them.
  Value arguments;
};

// Asked on the spot at a terminal, and otherwise left for `nexa approve` and `nexa deny`.
vm::Routine<Decision> ask_approval(Task& task, Approval approval);

// The next signal of that name, one sent earlier included. Nothing once the time has run out.
vm::Routine<std::optional<Value>> wait_for_signal(Task& task, std::string name,
                                                  std::optional<io::Duration> timeout);

// The next line of input, or nothing at its end. The caller shows any prompt.
vm::Routine<std::optional<std::string>> read_input_line(Task& task);

}  // namespace nexa::run
