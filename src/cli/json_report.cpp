#include "cli/json_report.h"

#include "value/display.h"
#include "value/json.h"

namespace nexa::cli {
namespace {

// Reports wrap a program's values in a few levels, and those levels must stay JSON.
constexpr int wrapping_depth = 6;

Value item_as_json(const run::PendingItem& item) {
  return make_map({{"id", item.id},
                   {"kind", item.kind},
                   {"name", item.name},
                   {"arguments", item.arguments},
                   {"location", run::to_value(item.location)},
                   {"tool_call", item.tool_call}});
}

Value error_as_json(const Value& error) {
  if (error.is_null()) return {};
  return make_map({{"kind", member(error, "kind")},
                   {"message", member(error, "message")},
                   {"location", member(error, "location")}});
}

void append_leniently(std::string& out, const Value& value, int depth) {
  const std::size_t size_before = out.size();
  try {
    append_json(out, value, spaced_json);
    return;
  } catch (const Raised&) {
    out.resize(size_before);
  }

  std::string_view separator;
  if (depth < wrapping_depth && value.is_sequence()) {
    out += '[';
    for (const Value& item : value.items())
      append_leniently(out.append(std::exchange(separator, ", ")), item, depth + 1);
    out += ']';
  } else if (depth < wrapping_depth && value.is(Tag::Map)) {
    out += '{';
    for (const auto& [key, item] : value.as_map()) {
      append_json_string(out.append(std::exchange(separator, ", ")), display(key));
      append_leniently(out.append(": "), item, depth + 1);
    }
    out += '}';
  } else {
    append_json_string(out, abbreviate(value, 1000));
  }
}

}  // namespace

Value report_as_json(const std::string& run_id, const run::Report& report,
                     const std::optional<std::string>& output) {
  std::vector<Value> pending;
  pending.reserve(report.pending.size());
  for (const run::PendingItem& item : report.pending) pending.push_back(item_as_json(item));

  Value json = make_map({{"run_id", run_id},
                         {"status", name_of(report.status)},
                         {"result", report.result},
                         {"output", output.value_or("")},
                         {"error", error_as_json(report.error)},
                         {"pending", make_list(std::move(pending))},
                         {"usage", make_map({{"model_calls", report.usage.model_calls},
                                             {"tool_calls", report.usage.tool_calls},
                                             {"input_tokens", report.usage.input_tokens},
                                             {"output_tokens", report.usage.output_tokens}})}});
  if (!output) json.own_map().erase("output");
  return json;
}

void print_json(Terminal& terminal, const Value& value) {
  std::string text;
  append_leniently(text, value, 0);
  terminal.print(text + "\n");
}

}  // namespace nexa::cli
