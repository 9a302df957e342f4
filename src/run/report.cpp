#include "run/report.h"

#include "run/payload.h"
#include "value/operators.h"
#include "value/portable.h"

namespace nexa::run {
namespace {

// A loop can chain or suppress any number of errors, and nobody reads them all.
constexpr int most_related_errors = 20;

template <class Item>
Value or_null(const std::optional<Item>& item) {
  return item ? Value{*item} : Value{};
}

template <class Number>
std::optional<Number> optional_number(const Value& map, std::string_view key) {
  const Value number = member(map, key);
  if (!number.is_number()) return std::nullopt;
  return number.is(Tag::Int) ? static_cast<Number>(number.as_int()) : static_cast<Number>(to_double(number));
}

std::string text_member(const Value& map, std::string_view key) {
  return std::string{member_text(map, key)};
}

Value to_value(const PendingItem& item) {
  return make_map({{"id", item.id},
                   {"kind", item.kind},
                   {"name", item.name},
                   {"arguments", item.arguments},
                   {"location", run::to_value(item.location)},
                   {"tool_call", item.tool_call},
                   {"reason", item.reason},
                   {"schema", item.schema},
                   {"deadline_us", item.deadline_us}});
}

PendingItem to_pending_item(const Value& item) {
  return {.id = text_member(item, "id"),
          .kind = text_member(item, "kind"),
          .name = text_member(item, "name"),
          .arguments = member(item, "arguments"),
          .location = to_location(member(item, "location")),
          .tool_call = member(item, "tool_call"),
          .reason = text_member(item, "reason"),
          .schema = member(item, "schema"),
          .deadline_us = integer_member(item, "deadline_us")};
}

Value describe_error(const Value& value, int& allowance) {
  const Error& error = value.as_error();
  --allowance;

  std::vector<Value> trace;
  trace.reserve(error.trace.size());
  for (const TraceFrame& frame : error.trace) {
    trace.push_back(make_map({{"function", frame.function}, {"location", run::to_value(frame.location)}}));
  }
  const Value cause =
      error.cause.is(Tag::Error) && allowance > 0 ? describe_error(error.cause, allowance) : Value{};
  std::vector<Value> suppressed;
  for (const Value& other : error.suppressed) {
    if (allowance > 0) suppressed.push_back(describe_error(other, allowance));
  }
  return make_map({{"kind", error.kind},
                   {"message", error.message},
                   {"location", trace.empty() ? Value{} : member(trace.front(), "location")},
                   {"trace", make_list(trace)},
                   {"cause", cause},
                   {"suppressed", make_list(std::move(suppressed))}});
}

}  // namespace

Value to_value(const Location& location) {
  if (location.line == 0) return {};
  return make_map({{"file", location.file}, {"line", location.line}, {"column", location.column}});
}

Location to_location(const Value& value) {
  return {.file = text_member(value, "file"),
          .line = static_cast<std::uint32_t>(integer_member(value, "line")),
          .column = static_cast<std::uint32_t>(integer_member(value, "column"))};
}

Value to_value(const Limits& limits) {
  return make_map({{"timeout_seconds", or_null(limits.timeout_seconds)},
                   {"max_tokens", or_null(limits.max_tokens)},
                   {"max_model_calls", or_null(limits.max_model_calls)},
                   {"max_cost", or_null(limits.max_cost)}});
}

Limits to_limits(const Value& value) {
  return {.timeout_seconds = optional_number<double>(value, "timeout_seconds"),
          .max_tokens = optional_number<std::int64_t>(value, "max_tokens"),
          .max_model_calls = optional_number<std::int64_t>(value, "max_model_calls"),
          .max_cost = optional_number<double>(value, "max_cost")};
}

Value describe_error(const Value& error) {
  int allowance = most_related_errors;
  return describe_error(error, allowance);
}

Value to_value(const Report& report) {
  std::vector<Value> pending;
  pending.reserve(report.pending.size());
  for (const PendingItem& item : report.pending) pending.push_back(to_value(item));

  return make_map({{"result", report.result},
                   {"shown_result", or_null(report.shown_result)},
                   {"error", report.error},
                   {"stop_reason", report.stop_reason},
                   {"exit_code", or_null(report.exit_code)},
                   {"failed_task", report.failed_task},
                   {"pending", make_list(std::move(pending))},
                   {"model_calls", report.usage.model_calls},
                   {"tool_calls", report.usage.tool_calls},
                   {"input_tokens", report.usage.input_tokens},
                   {"output_tokens", report.usage.output_tokens},
                   {"cost", report.usage.cost},
                   {"limits", to_value(report.limits)}});
}

Report read_report(const journal::RunSummary& summary) {
  const Value detail = summary.detail.empty() ? make_map() : from_portable(summary.detail);
  Report report{.status = summary.status,
                .result = member(detail, "result"),
                .error = member(detail, "error"),
                .stop_reason = text_member(detail, "stop_reason"),
                .exit_code = optional_number<int>(detail, "exit_code"),
                .failed_task = text_member(detail, "failed_task"),
                .usage = {.model_calls = integer_member(detail, "model_calls"),
                          .tool_calls = integer_member(detail, "tool_calls"),
                          .input_tokens = integer_member(detail, "input_tokens"),
                          .output_tokens = integer_member(detail, "output_tokens"),
                          .cost = optional_number<double>(detail, "cost").value_or(0)},
                .limits = to_limits(member(detail, "limits"))};
  if (member(detail, "shown_result").is(Tag::String))
    report.shown_result = text_member(detail, "shown_result");
  if (const Value pending = member(detail, "pending"); pending.is_sequence()) {
    for (const Value& item : pending.items()) report.pending.push_back(to_pending_item(item));
  }
  return report;
}

}  // namespace nexa::run
