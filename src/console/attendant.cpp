#include "console/attendant.h"

#include <algorithm>
#include <optional>

#include "runtime/invocation.h"
#include "runtime/operator.h"
#include "support/text.h"
#include "value/json.h"
#include "value/portable.h"

namespace nexa::console {
namespace {

using runtime::refuse;

Value parse_typed(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Raised& raised) {
    refuse(R"(that is not JSON: {}. Text needs its own quotes, as in "done")",
           raised.error.as_error().message);
  }
}

// A second signal would be kept, and would answer the run's next wait.
std::string awaited_signal(const runtime::Runtime& runtime, const runtime::Operator& desk,
                           std::string_view id) {
  const std::string& run_id = desk.record().origin.id;
  const std::vector<run::PendingItem> items = desk.pending("signal");
  const auto item = std::ranges::find(items, id, &run::PendingItem::id);
  const auto answers_it = [&](const journal::Message& message) {
    return member_text(from_portable(message.body), "signal") == item->name;
  };
  if (item == items.end() || std::ranges::any_of(runtime.platform().store().inbox(run_id), answers_it))
    refuse("run {} has been sent that signal already", run_id);
  return item->name;
}

void record_word(const runtime::Runtime& runtime, runtime::Operator& desk, std::string_view verb,
                 const Value& request) {
  const std::string text{member_text(request, "text")};
  const std::string reason{member_text(request, "reason")};
  const auto item = [&](std::string_view kind) { return desk.find_item(kind, member_text(request, "item")); };
  if (verb == "approve") {
    desk.approve(item("approval"), std::nullopt, reason);
  } else if (verb == "edit") {
    desk.approve(item("approval"), parse_typed(text), reason);
  } else if (verb == "deny") {
    desk.deny(item("approval"), reason);
  } else if (verb == "happened") {
    desk.resolve_as_done(item("unknown"), parse_typed(text), reason);
  } else if (verb == "failed") {
    if (trim(text).empty()) refuse("say how it failed, since the program gets that message");
    desk.resolve_as_failed(item("unknown"), text, reason);
  } else if (verb == "never_happened") {
    desk.resolve_as_never_happened(item("unknown"), reason);
  } else if (verb == "signal") {
    desk.signal(awaited_signal(runtime, desk, member_text(request, "item")),
                trim(text).empty() ? Value{} : parse_typed(text));
  } else if (verb == "cancel") {
    desk.cancel();
  } else {
    refuse("there is no action `{}`", verb);
  }
}

// Those that are left empty stay as they were.
run::Limits new_limits(const Value& request) {
  const Value limits = member(request, "limits");
  return limits.is(Tag::Map) ? run::to_limits(limits) : run::Limits{};
}

}  // namespace

std::string Attendant::act(const Value& request) {
  if (is_parking_) refuse("the console is stopping");
  const std::string_view verb = member_text(request, "verb");
  runtime::Operator desk{runtime_, member_text(request, "run")};
  const journal::RunOrigin& origin = desk.record().origin;
  troubles_.erase(origin.id);
  if (verb == "retry") return retry(origin, new_limits(request));
  if (verb == "resume") {
    attend(runtime_.resume(origin.id, {}, console_));
    return "The run goes on here.";
  }
  record_word(runtime_, desk, verb, request);
  return "Recorded. " + go_on_after_word(origin);
}

std::string Attendant::go_on_after_word(const journal::RunOrigin& origin) {
  if (const std::string host = runtime::host_of(origin); !host.empty()) {
    return fmt::format("The run goes on from {}, which has its code.", host);
  }
  if (only_records_) return "The run goes on when a worker or `nexa resume` takes it up.";
  try {
    attend(runtime_.resume(origin.id, {}, console_));
    return "The run goes on here.";
  } catch (const journal::Conflict&) {
    return "The process that has the run goes on with it.";
  } catch (const std::runtime_error& failure) {
    troubles_[origin.id] = failure.what();
    return fmt::format("But the run cannot go on here: {}.", failure.what());
  }
}

std::string Attendant::retry(const journal::RunOrigin& origin, const run::Limits& limits) {
  if (!runtime::host_of(origin).empty()) {
    refuse("this run's code is in {}; type `nexa retry {}`, then run that again", runtime::host_of(origin),
           origin.id);
  }
  attend(runtime_.resume(origin.id, {.limits = limits, .is_retry = true}, console_));
  return "The run is tried again here.";
}

void Attendant::attend(std::unique_ptr<runtime::Execution> execution) {
  // One that had already ended has nothing to do.
  if (execution->run() == nullptr) return;
  const std::string run_id = execution->run_id();
  execution->start([this, run_id](const run::Ending& ending) { end(run_id, ending); });
  executions_[run_id] = std::move(execution);
}

void Attendant::end(const std::string& run_id, const run::Ending& ending) {
  const auto ended = executions_.extract(run_id);
  try {
    if (ending.fault) {
      troubles_[run_id] = ending.fault->what();
    } else if (!is_parking_ && runtime_.has_missed_message(run_id, ending)) {
      go_on_after_word(runtime_.find_run(run_id).origin);
    }
  } catch (const std::runtime_error& failure) {
    troubles_[run_id] = failure.what();
  }
}

std::string Attendant::trouble_with(const std::string& run_id) const {
  const auto found = troubles_.find(run_id);
  return found == troubles_.end() ? "" : found->second;
}

void Attendant::park() {
  is_parking_ = true;
  for (const auto& [run_id, execution] : executions_) execution->run()->park();
}

}  // namespace nexa::console
