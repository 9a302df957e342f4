// Waiting for people and for signals.

#include "run/waits.h"
#include "stdlib/namespaces.h"
#include "support/text.h"
#include "value/display.h"

namespace nexa::stdlib {
namespace {

using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

// Handles are compared by identity, so each member is made once for a run.
class ApprovalStatus final : public Handle {
 public:
  explicit ApprovalStatus(std::string_view name) : name_{name} {}

  std::string_view type_name() const override { return "ApprovalStatus"; }
  std::string display() const override { return "ApprovalStatus." + std::string{name_}; }
  bool is_true() const override { return name_ == "APPROVED"; }
  std::optional<Value> as_data() const override { return to_lower(name_); }
  std::optional<Value> field(std::string_view name) const override {
    if (name == "name") return name_;
    return name == "value" ? as_data() : std::nullopt;
  }

 private:
  std::string_view name_;
};

struct ApprovalStatuses {
  Value approved = make_handle<ApprovalStatus>("APPROVED");
  Value rejected = make_handle<ApprovalStatus>("REJECTED");
  Value timeout = make_handle<ApprovalStatus>("TIMEOUT");
  Value cancelled = make_handle<ApprovalStatus>("CANCELLED");
};

std::optional<io::Duration> optional_timeout(const Value& seconds) {
  if (seconds.is_null()) return std::nullopt;
  return run::to_duration(seconds, "the timeout");
}

Routine<run::Decision> ask(Fiber& fiber, const Value& question, const Value& details, const Value& timeout) {
  return run::ask_approval(
      Task::of(fiber),
      {.name = display(question), .arguments = details, .timeout = optional_timeout(timeout)});
}

Routine<Value> approve(Fiber& fiber, Arguments arguments) {
  const run::Decision decision = co_await ask(fiber, arguments[0], arguments[1], arguments[2]);
  co_return decision.approved;
}

Routine<Value> wait_for_human(Fiber& fiber, Arguments arguments) {
  const Value& channel = arguments[1];
  const Value& context = arguments[3];
  const Value details = channel.is_null() ? context : make_map({{"channel", channel}, {"context", context}});
  const run::Decision decision = co_await ask(fiber, arguments[0], details, arguments[2]);

  const auto& statuses = Task::of(fiber).attachments().get<ApprovalStatuses>();
  if (decision.timed_out) co_return statuses.timeout;
  co_return decision.approved ? statuses.approved : statuses.rejected;
}

template <Value ApprovalStatuses::* Member>
Routine<Value> status(Fiber& fiber, Arguments /*arguments*/) {
  co_return Task::of(fiber).attachments().get<ApprovalStatuses>().*Member;
}

Routine<Value> wait_for(Fiber& fiber, Arguments arguments) {
  const std::string name{arguments[0].text()};
  std::optional<Value> data =
      co_await run::wait_for_signal(Task::of(fiber), name, optional_timeout(arguments[1]));
  if (!data) raise(kinds::timeout, "no signal `{}` came within {} s", name, display(arguments[1]));
  co_return std::move(*data);
}

const vm::Builtin builtins[] = {
    {{"approve", "question, details = null, timeout: int|float|null = null",
      "Asks a person for a yes or a no.", EffectClass::Read},
     approve},
    {{"wait_for", "name: str, timeout: int|float|null = null", "The next signal of that name.",
      EffectClass::Read},
     wait_for},
    {{"wait_for_human", "prompt, channel = null, timeout: int|float|null = null, context = null",
      "Asks a person, and gives an ApprovalStatus.", EffectClass::Read},
     wait_for_human},
    {{.name = "ApprovalStatus.APPROVED", .help = "The person said yes.", .is_constant = true},
     status<&ApprovalStatuses::approved>},
    {{.name = "ApprovalStatus.REJECTED", .help = "The person said no.", .is_constant = true},
     status<&ApprovalStatuses::rejected>},
    {{.name = "ApprovalStatus.TIMEOUT", .help = "Nobody answered in time.", .is_constant = true},
     status<&ApprovalStatuses::timeout>},
    {{.name = "ApprovalStatus.CANCELLED",
      .help = "Never given: a cancelled run stops instead.",
      .is_constant = true},
     status<&ApprovalStatuses::cancelled>},
};

}  // namespace

vm::Builtins waiting_builtins() {
  return builtins;
}

}  // namespace nexa::stdlib
