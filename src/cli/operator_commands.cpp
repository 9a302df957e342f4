// `approve`, `deny`, `resolve`, `signal` and `cancel`: a person's word to a run.

#include <algorithm>
#include <array>

#include "cli/advice.h"
#include "cli/attend.h"
#include "cli/commands.h"
#include "cli/json_report.h"
#include "runtime/invocation.h"
#include "runtime/operator.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::cli {
namespace {

using run::PendingItem;
using runtime::Operator;
using runtime::refuse;

Value parse_option(std::string_view what, const std::string& text) {
  try {
    return parse_json(text);
  } catch (const Raised& raised) {
    refuse(R"({} is not JSON: {}. Text needs its own quotes, as in '"done"')", what,
           raised.error.as_error().message);
  }
}

std::vector<PendingItem> pending_items(const Operator& desk, std::string_view kind) {
  std::vector<PendingItem> items = desk.pending(kind);
  if (!items.empty()) return items;
  const journal::RunRecord& record = desk.record();
  refuse("run {} has no pending {}: it is {}{}", record.origin.id,
         kind == "approval" ? kind : "unknown outcome", name_of(record.summary.status),
         record.summary.status == journal::Status::Interrupted ? ", and needs `nexa resume` first" : "");
}

// Without an id a person must see the item, or a repeated command would decide whatever came next.
PendingItem choose_item(Session& session, const Operator& desk, std::string_view kind,
                        std::string_view verb) {
  if (session.options.item) return desk.find_item(kind, *session.options.item);

  const std::vector<PendingItem> items = pending_items(desk, kind);
  const std::string& run_id = desk.record().origin.id;
  if (!session.terminal.is_interactive()) {
    std::vector<std::string> lines;
    lines.reserve(items.size());
    for (const PendingItem& item : items) lines.push_back("\n  " + summarise_item(item));
    refuse("say which item to {}, as in `{}`. Pending:{}", verb,
           session.command({std::string{verb}, run_id, items.front().id}), join(lines, ""));
  }

  const SourceView sources{session.runtime.shown_sources(run_id)};
  const Adviser adviser{session, session.terminal.error_palette(), run_id, sources};
  for (const PendingItem& item : items) {
    const auto answer = session.terminal.ask(
        fmt::format("{}Is this the one to {}? yes or no: ", adviser.explain_item(item), verb));
    if (!answer) break;
    if (const std::string word = to_lower(trim(*answer)); word == "y" || word == "yes") return item;
  }
  refuse("nothing was decided");
}

// Null if another process owns the run, which then takes the word in by itself.
std::unique_ptr<runtime::Execution> try_to_resume(Session& session, const std::string& run_id) {
  try {
    return session.options.no_resume ? nullptr : session.runtime.resume(run_id, {}, session.terminal);
  } catch (const journal::Conflict&) {
    return nullptr;
  }
}

int go_on(Session& session, const Operator& desk) {
  const std::string& run_id = desk.record().origin.id;
  if (!runtime::host_of(desk.record().origin).empty()) return acknowledge(session, run_id);
  std::unique_ptr<runtime::Execution> execution = try_to_resume(session, run_id);
  return execution ? attend_and_explain(session, std::move(execution)) : acknowledge(session, run_id);
}

}  // namespace

int acknowledge(Session& session, const std::string& run_id) {
  const journal::RunRecord record = session.runtime.find_run(run_id);
  if (session.options.json) {
    print_json(session.terminal,
               report_as_json(run_id, runtime::current_report(session.runtime, record), ""));
  } else if (session.platform.store().is_owned(run_id) || is_finished(record.summary.status)) {
    session.terminal.write_error(
        fmt::format("Recorded. The process that has run {} takes it from here.\n", run_id));
  } else if (const std::string host = runtime::host_of(record.origin); !host.empty()) {
    session.terminal.write_error(escape_controls(
        fmt::format("Recorded. Run {} goes on from {}: run the program that started it.\n", run_id, host)));
  } else {
    session.terminal.write_error(
        fmt::format("Recorded. To go on:\n  {}\n", session.command({"resume", run_id})));
  }
  return exit_codes::success;
}

int approve_command(Session& session) {
  const Options& options = session.options;
  Operator desk{session.runtime, options.run};
  std::optional<Value> edited;
  if (options.arguments) edited = parse_option("--arguments", *options.arguments);

  const std::vector<PendingItem> items = options.all
                                             ? pending_items(desk, "approval")
                                             : std::vector{choose_item(session, desk, "approval", "approve")};
  for (const PendingItem& item : items) desk.approve(item, edited, options.reason);
  return go_on(session, desk);
}

int deny_command(Session& session) {
  Operator desk{session.runtime, session.options.run};
  desk.deny(choose_item(session, desk, "approval", "deny"), session.options.reason);
  return go_on(session, desk);
}

int resolve_command(Session& session) {
  const Options& options = session.options;
  if (std::ranges::count(std::array{options.result.has_value(), options.error.has_value(), options.retry},
                         true) != 1) {
    refuse("say what you found, with one of --result JSON, --error TEXT and --retry");
  }
  Operator desk{session.runtime, options.run};
  const PendingItem item = choose_item(session, desk, "unknown", "resolve");
  if (options.result) {
    desk.resolve_as_done(item, parse_option("--result", *options.result), options.reason);
  } else if (options.error) {
    desk.resolve_as_failed(item, *options.error, options.reason);
  } else {
    desk.resolve_as_never_happened(item, options.reason);
  }
  return go_on(session, desk);
}

int signal_command(Session& session) {
  Operator desk{session.runtime, session.options.run};
  desk.signal(session.options.signal_name, parse_option("the signal's value", session.options.signal_data));
  return go_on(session, desk);
}

// A run without an owner is resumed here, so that its cleanup runs.
int cancel_command(Session& session) {
  Operator desk{session.runtime, session.options.run};
  desk.cancel();
  const int exit_code = go_on(session, desk);
  return exit_code == exit_codes::cancelled ? exit_codes::success : exit_code;
}

}  // namespace nexa::cli
