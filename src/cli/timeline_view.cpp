#include "cli/timeline_view.h"

#include <fmt/core.h>

#include "run/payload.h"
#include "runtime/timeline.h"
#include "support/text.h"
#include "value/display.h"
#include "value/json.h"

namespace nexa::cli {
namespace {

using journal::Entry;
using journal::EntryKind;
using runtime::TimelineStep;

constexpr std::size_t step_column = 4;
constexpr std::size_t characters_of_value = 160;

bool is_model_request(const Value& opening) {
  return !member(opening, "model").is_null();
}

// Options that were left as they are only crowd out the rest.
Value without_empty(const Value& arguments) {
  if (!arguments.is(Tag::Map)) return arguments;
  Value kept = make_map();
  for (const auto& [name, value] : arguments.as_map()) {
    if (!value.is_null() && !(value.is(Tag::Map) && value.as_map().empty())) kept.own_map().set(name, value);
  }
  return kept;
}

std::string describe_step(const Entry& entry, const Value& payload) {
  const Value arguments = member(payload, "arguments");
  if (entry.kind == EntryKind::Expired) return "a time limit ran out";
  if (entry.kind == EntryKind::Stopped) return fmt::format("stopped: {}", member_text(payload, "message"));
  if (entry.kind == EntryKind::Rewound)
    return fmt::format("tried again from entry {}", run::integer_member(payload, "to"));
  if (is_model_request(payload)) {
    const Value input = member(arguments, "input");
    return fmt::format("{} asks {}{}", member_text(arguments, "agent"), member_text(payload, "model"),
                       input.is_null() ? "" : ": " + abbreviate(input, characters_of_value));
  }
  if (entry.name == "approval")
    return "approval of " + format_call(member_text(arguments, "of"), member(arguments, "arguments"), 60);
  if (entry.name == "resolution") return fmt::format("resolution of {}", member_text(arguments, "of"));
  if (entry.name == "signal") return fmt::format("signal {}", member_text(arguments, "of"));
  return (entry.kind == EntryKind::Intent ? "write " : "") +
         format_call(entry.name, without_empty(arguments), 60);
}

std::string describe_reply(const Value& reply) {
  std::vector<std::string> parts;
  if (!member_text(reply, "text").empty())
    parts.push_back(abbreviate(member(reply, "text"), characters_of_value));
  if (const Value calls = member(reply, "calls"); calls.is_sequence()) {
    for (const Value& call : calls.items()) {
      const std::string_view arguments = member_text(call, "arguments");
      parts.push_back("calls " + format_call(member_text(call, "name"),
                                             try_parse_json(arguments).value_or(arguments), 60));
    }
  }
  return parts.empty() ? abbreviate(reply, characters_of_value) : join(parts, "; ");
}

std::string describe_decision(const Value& decision) {
  if (decision.is_null()) return "nobody decided in time";
  std::string text = run::has_flag(decision, "approved") ? "approved" : "denied";
  if (const Value edited = member(decision, "arguments"); !edited.is_null())
    text += " with " + abbreviate(edited, characters_of_value);
  if (const std::string_view reason = member_text(decision, "reason"); !reason.empty())
    text += fmt::format(" ({})", reason);
  if (const std::string_view by = member_text(decision, "by"); !by.empty())
    text += fmt::format(", by {} at the terminal", by);
  return text;
}

Table::Cell describe_outcome(const Entry& entry, const Value& opening, const Value& outcome) {
  const Value value = member(outcome, "value");
  if (const Value error = member(outcome, "error"); error.is(Tag::Error)) {
    return {fmt::format("{}: {}", error.as_error().kind, error.as_error().message), Style::Bad};
  }
  if (run::has_flag(outcome, "again")) return {"it never happened", Style::Attention};
  if (const std::string_view reason = member_text(outcome, "unknown"); !reason.empty()) {
    return {fmt::format("{}: {}", entry.kind == EntryKind::Intent ? "unknown outcome" : "no answer", reason),
            Style::Attention};
  }
  if (!member(outcome, "request").is_null()) return {"calls back into the program"};
  if (entry.name == "approval") return {describe_decision(value)};
  if (entry.name == "sleep") return {};
  const Style style = run::has_flag(outcome, "rejected") ? Style::Bad : Style::Plain;
  return {is_model_request(opening) ? describe_reply(value) : abbreviate(value, characters_of_value), style};
}

std::string describe_signature(const Value& payload) {
  const std::string_view by = member_text(payload, "by");
  if (by.empty()) return {};
  const std::int64_t at_us = run::integer_member(payload, "at_us");
  const std::string_view why = member_text(payload, "why");
  return fmt::format(", by {}{}{}", by, at_us == 0 ? "" : " at " + format_time(at_us),
                     why.empty() ? "" : fmt::format(" ({})", why));
}

std::string describe_tokens(const Value& outcome) {
  const Value usage = member(member(outcome, "value"), "usage");
  const std::int64_t tokens =
      run::integer_member(usage, "input_tokens") + run::integer_member(usage, "output_tokens");
  return tokens == 0 ? "" : format_count(tokens);
}

void add_step(Table& table, const TimelineStep& step, std::int64_t created_us) {
  const Entry& entry = *step.entry;
  const Value payload = run::peek_payload(entry);
  const Value outcome = step.outcome != nullptr ? run::peek_payload(*step.outcome) : Value{};
  const Style style = step.is_rewound                   ? Style::Dim
                      : entry.kind == EntryKind::Intent ? Style::Bold
                                                        : Style::Plain;
  table.add(
      {{std::to_string(step.number), Style::Dim},
       {format_duration(entry.wall_time_us - created_us)},
       {step.outcome != nullptr ? format_duration(step.outcome->wall_time_us - entry.wall_time_us) : ""},
       {is_model_request(payload) ? describe_tokens(outcome) : ""},
       {(step.is_rewound ? "(taken back) " : "") + describe_step(entry, payload) +
            describe_signature(payload),
        style}});

  if (entry.kind == EntryKind::Observed) {
    table.add_note(step_column, {"  → " + abbreviate(member(payload, "value"), characters_of_value)});
  } else if (step.outcome != nullptr) {
    const Table::Cell told = describe_outcome(entry, payload, outcome);
    if (!told.text.empty())
      table.add_note(step_column, {"  → " + told.text + describe_signature(outcome), told.style});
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
