#include "console/views.h"

#include <algorithm>

#include "run/payload.h"
#include "runtime/invocation.h"
#include "runtime/operator.h"
#include "runtime/source_lines.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/json.h"
#include "value/portable.h"

namespace nexa::console {
namespace {

using journal::RunRecord;
using journal::Status;
using runtime::Runtime;

constexpr std::size_t runs_on_a_page = 100;
constexpr std::size_t inbox_runs_of_a_status = 100;
constexpr std::size_t most_items_of_a_run = 100;

Value describe_item(const run::PendingItem& item, const runtime::SourceLines& sources) {
  return make_map({{"id", item.id},
                   {"kind", item.kind},
                   {"name", item.name},
                   {"arguments", item.arguments.is_null() ? "" : as_text(item.arguments)},
                   {"tool", member_text(item.tool_call, "name")},
                   {"reason", item.reason},
                   {"schema", item.schema.is_null() ? "" : as_text(item.schema)},
                   {"deadline_us", item.deadline_us},
                   {"place", describe_place(item.location)},
                   {"source", sources.line(item.location)}});
}

Value describe_row(const RunRecord& record, const run::Report& report) {
  const auto& [origin, summary] = record;
  return make_map({{"id", origin.id},
                   {"status", name_of(summary.status)},
                   {"program", repair_utf8(origin.program_path)},
                   {"host", runtime::host_of(origin)},
                   {"created_us", origin.created_us},
                   {"updated_us", summary.updated_us},
                   {"tokens", report.usage.tokens()},
                   {"cost", report.usage.cost}});
}

Value describe_with_items(Runtime& runtime, const RunRecord& record, const run::Report& report) {
  std::vector<Value> items;
  if (!report.pending.empty()) {
    const runtime::SourceLines sources{runtime.shown_sources(record.origin.id)};
    for (const run::PendingItem& item : report.pending) {
      if (items.size() < most_items_of_a_run) items.push_back(describe_item(item, sources));
    }
  }
  Value row = describe_row(record, report);
  row.own_map().set("pending", make_list(std::move(items)));
  return row;
}

std::vector<RunRecord> select_runs(Runtime& runtime, const Value& request) {
  journal::Store& store = runtime.platform().store();
  journal::RunFilter filter{.status = journal::parse_status(member_text(request, "status")),
                            .older_than = std::string{member_text(request, "older_than")},
                            .limit = runs_on_a_page + 1};
  const std::string_view search = member_text(request, "search");
  if (search.starts_with('/')) filter.program_path = search;
  if (search.empty() || !filter.program_path.empty()) return store.list(filter);

  std::vector<RunRecord> found;
  for (const std::string& id : store.ids_starting_with(search, runs_on_a_page)) {
    std::optional<RunRecord> record = store.find(id);
    if (record && filter.status.value_or(record->summary.status) == record->summary.status) {
      found.push_back(std::move(*record));
    }
  }
  std::ranges::sort(found, std::greater{}, [](const RunRecord& record) { return record.origin.created_us; });
  return found;
}

}  // namespace

std::string as_text(const Value& value) {
  try {
    return to_json(value, indented_json(2));
  } catch (const Raised&) {
    return abbreviate(value, std::size_t{1} << 20U);
  }
}

Value describe_place(const Location& location) {
  if (location.line == 0) return {};
  return make_map({{"file", repair_utf8(location.file)}, {"line", location.line}});
}

Value view_overview(Runtime& runtime) {
  Value counts = make_map();
  if (runtime.platform().has_store()) {
    for (const auto& [status, count] : runtime.platform().store().count_by_status()) {
      counts.own_map().set(name_of(status), static_cast<std::int64_t>(count));
    }
  }
  return make_map({{"counts", counts}});
}

Value view_inbox(Runtime& runtime) {
  std::vector<Value> runs;
  bool is_cut_short = false;
  for (const Status status : {Status::OutcomeUnknown, Status::WaitingApproval, Status::Running,
                              Status::Interrupted, Status::Waiting}) {
    if (!runtime.platform().has_store()) break;
    const auto records = runtime.platform().store().list({.status = status, .limit = inbox_runs_of_a_status});
    is_cut_short |= records.size() == inbox_runs_of_a_status;
    for (const RunRecord& record : records) {
      run::Report report = runtime::current_report(runtime, record);
      std::erase_if(report.pending, [](const run::PendingItem& item) { return item.kind == "timer"; });
      if (!report.pending.empty() || status == Status::Interrupted) {
        runs.push_back(describe_with_items(runtime, record, report));
      }
    }
  }
  return make_map({{"runs", make_list(std::move(runs))}, {"is_cut_short", is_cut_short}});
}

Value view_runs(Runtime& runtime, const Value& request) {
  std::vector<RunRecord> records;
  if (runtime.platform().has_store()) records = select_runs(runtime, request);
  std::vector<Value> rows;
  for (const RunRecord& record : records) {
    if (rows.size() < runs_on_a_page) rows.push_back(describe_row(record, run::read_report(record.summary)));
  }
  return make_map({{"runs", make_list(std::move(rows))}, {"has_more", records.size() > runs_on_a_page}});
}

Value view_run(Runtime& runtime, const RunRecord& record) {
  const run::Report report = runtime::current_report(runtime, record);
  Value view = describe_with_items(runtime, record, report);
  const Value call = member(from_portable(record.origin.invocation), "call");
  const std::string error = report.error.is_null() ? report.stop_reason
                                                   : fmt::format("{}: {}", member_text(report.error, "kind"),
                                                                 member_text(report.error, "message"));
  Map& fields = view.own_map();
  fields.set("call", as_text(call));
  fields.set("result", report.result.is_null() ? "" : as_text(report.result));
  fields.set("error", error);
  fields.set("error_place", describe_place(run::to_location(member(report.error, "location"))));
  fields.set("input_tokens", report.usage.input_tokens);
  fields.set("output_tokens", report.usage.output_tokens);
  fields.set("model_calls", report.usage.model_calls);
  fields.set("tool_calls", report.usage.tool_calls);
  fields.set("can_go_on", runtime::can_go_on(runtime, record));
  return view;
}

}  // namespace nexa::console
