#include "cli/timeline_view.h"

#include <fmt/core.h>

#include "run/payload.h"
#include "runtime/step_words.h"
#include "runtime/timeline.h"

namespace nexa::cli {
namespace {

using journal::Entry;
using journal::EntryKind;
using runtime::TimelineStep;

constexpr std::size_t step_column = 4;

std::string describe_signature(const Value& payload) {
  const std::string_view by = member_text(payload, "by");
  if (by.empty()) return {};
  const std::int64_t at_us = run::integer_member(payload, "at_us");
  const std::string_view why = member_text(payload, "why");
  return fmt::format(", by {}{}{}", by, at_us == 0 ? "" : " at " + format_time(at_us),
                     why.empty() ? "" : fmt::format(" ({})", why));
}

Style style_for(runtime::Tone tone) {
  if (tone == runtime::Tone::Plain) return Style::Plain;
  return tone == runtime::Tone::Bad ? Style::Bad : Style::Attention;
}

void add_step(Table& table, const TimelineStep& step, std::int64_t created_us) {
  const Entry& entry = *step.entry;
  const Value payload = run::peek_payload(entry);
  const Value outcome = step.outcome != nullptr ? run::peek_payload(*step.outcome) : Value{};
  const std::int64_t tokens = runtime::is_model_request(payload) ? runtime::tokens_of(outcome) : 0;
  const Style style = step.is_rewound                   ? Style::Dim
                      : entry.kind == EntryKind::Intent ? Style::Bold
                                                        : Style::Plain;
  table.add(
      {{std::to_string(step.number), Style::Dim},
       {format_duration(entry.wall_time_us - created_us)},
       {step.outcome != nullptr ? format_duration(step.outcome->wall_time_us - entry.wall_time_us) : ""},
       {tokens != 0 ? format_count(tokens) : ""},
       {(step.is_rewound ? "(taken back) " : "") + runtime::describe_step(entry, payload) +
            describe_signature(payload),
        style}});

  if (entry.kind == EntryKind::Observed) {
    table.add_note(step_column, {"  → " + runtime::describe_outcome(entry, payload, payload).text});
  } else if (step.outcome != nullptr) {
    const runtime::Told told = runtime::describe_outcome(entry, payload, outcome);
    if (!told.text.empty())
      table.add_note(step_column, {"  → " + told.text + describe_signature(outcome), style_for(told.tone)});
  } else if (run::is_opening(entry.kind)) {
    table.add_note(step_column, {"  → no outcome recorded", Style::Attention});
  }
}

}  // namespace

Table timeline_table(const std::vector<Entry>& entries, std::int64_t created_us, const SourceView& sources) {
  Table table{{">#", ">AT", ">TOOK", ">TOKENS", "STEP"}};
  Location last_shown;
  for (const TimelineStep& step : runtime::make_timeline(entries)) {
    const Location& location = step.entry->location;
    if (location.line != 0 && (location.line != last_shown.line || location.file != last_shown.file)) {
      table.add_note(
          step_column,
          {fmt::format("{}:{}  {}", location.file, location.line, sources.line(location)), Style::Dim});
      last_shown = location;
    }
    add_step(table, step, created_us);
  }
  return table;
}

}  // namespace nexa::cli
