#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "journal/store.h"
#include "run/budget.h"

namespace nexa::run {

// Something that a run waits for.
struct PendingItem {
  // The number of the entry that began the wait, which no other wait of this run ever has.
  std::string id;
  // `approval`, `unknown`, `signal` or `timer`.
  std::string kind;
  std::string name;
  Value arguments;
  Location location;
  // Null, or the enclosing `{id, name, arguments}`.
  Value tool_call;
  // Why an outcome is unknown.
  std::string reason;
  // Null, or the JSON Schema that an operator's result or edited arguments must fit.
  Value schema;
  // When the wait ends by itself, or 0.
  std::int64_t deadline_us = 0;

  bool is_answered_by_id() const { return kind == "approval" || kind == "unknown"; }
};

// Where a run stands, as plain data. It is what the store keeps as the run's summary.
struct Report {
  journal::Status status = journal::Status::Running;
  Value result;
  // The result as it is displayed, if the program printed nothing and the result is not null.
  std::optional<std::string> shown_result;
  // Null, or as `describe_error` gives it.
  Value error;
  // Why the run was stopped.
  std::string stop_reason;
  // What the program gave to `exit`.
  std::optional<int> exit_code;
  // The task in which the error of a failed run was first raised.
  std::string failed_task;
  std::vector<PendingItem> pending;
  Usage usage;
  Limits limits;
};

Value to_value(const Report& report);
// Secrets stay references.
Report read_report(const journal::RunSummary& summary);

Value to_value(const Limits& limits);
Limits to_limits(const Value& value);

// `{file, line, column}`, or null for no place.
Value to_value(const Location& location);
Location to_location(const Value& value);

// `{kind, message, location, trace: [{function, location}], cause, suppressed}`.
Value describe_error(const Value& error);

}  // namespace nexa::run
