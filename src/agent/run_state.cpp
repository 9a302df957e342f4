#include "agent/run_state.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "agent/artifacts.h"
#include "agent/model.h"
#include "support/duration.h"

namespace nexa::agent {
namespace {

using Facts = RunState::Facts;

std::string_view status_of(const Facts& facts) {
  if (facts.error.is_null()) return "completed";
  const std::string& kind = facts.error.as_error().kind;
  if (kind == kinds::agent_timeout.name) return "timed_out";
  return kind == kinds::quota.name ? "budget_exhausted" : "failed";
}

Value error_of(const Facts& facts) {
  if (facts.error.is_null()) return {};
  return fmt::format("{}: {}", facts.error.as_error().kind, facts.error.as_error().message);
}

Value config_of(const Facts& facts) {
  const Limits& limits = facts.definition->limits;
  return make_map({{"timeout", in_seconds(limits.timeout)},
                   {"max_model_calls", limits.model_calls},
                   {"max_tool_calls", limits.tool_calls},
                   {"max_tokens", {}},
                   {"retries", limits.attempts - 1},
                   {"max_tool_output_chars", artifact_threshold_characters},
                   {"artifact_directory", ".nexa/artifacts"}});
}

Value metadata_of(const Facts& facts) {
  if (facts.parent_run_id.empty()) return make_map();
  return make_map({{"parent_run_id", facts.parent_run_id}, {"session_id", facts.session_id}});
}

template <std::int64_t providers::Usage::* Count>
Value tokens_of(const Facts& facts) {
  std::int64_t sum = 0;
  for (const Event& event : facts.progress.events) sum += event.usage.value_or(providers::Usage{}).*Count;
  return sum;
}

Value has_usage(const Facts& facts) {
  return std::ranges::any_of(facts.progress.events,
                             [](const Event& event) { return event.usage.has_value(); });
}

Value pending_calls_of(const Facts& facts) {
  std::vector<Value> calls;
  for (const providers::ToolCall* call : facts.progress.history.open_calls()) calls.push_back(to_data(*call));
  return make_list(std::move(calls));
}

Value tool_journal_of(const Facts& facts) {
  std::unordered_map<std::string_view, std::string_view> results;
  for (const auto& message : facts.progress.history.messages()) results[message->call_id] = message->text;
  Value journal = make_map();
  for (const Event& event : facts.progress.events) {
    if (event.kind != Event::Kind::ToolCompleted) continue;
    journal.own_map().set(event.call->id, make_map({{"status", "completed"},
                                                    {"tool", event.call->name},
                                                    {"content", results[event.call->id]},
                                                    {"success", event.success},
                                                    {"sandboxed", false}}));
  }
  return journal;
}

Value approvals_of(const Facts& facts) {
  Value approvals = make_map();
  for (const Event& event : facts.progress.events) {
    if (event.kind == Event::Kind::ApprovalRequested) approvals.own_map().set(event.call->id, event.success);
  }
  return approvals;
}

Value events_of(const Facts& facts) {
  std::vector<Value> list;
  const auto add = [&](std::string_view name, std::initializer_list<Map::Item> details = {}) {
    Value event = make_map({{"sequence", list.size()}, {"event", name}, {"run_id", facts.run_id}});
    for (const auto& [key, value] : details) event.own_map().set(key, value);
    list.push_back(std::move(event));
  };
  const std::vector<Event>& events = facts.progress.events;
  if (events.empty() || events.front().kind != Event::Kind::CacheHit) add("run_started");
  std::int64_t model_calls = 0;
  for (const auto& [kind, number, call, success, usage] : events) {
    switch (kind) {
      case Event::Kind::CacheHit: add("cache_hit"); break;
      case Event::Kind::ModelStarted:
        add("model_started", {{"attempt", number}, {"model_call", ++model_calls}});
        break;
      case Event::Kind::ModelRetry: add("model_retry", {{"error_type", kinds::provider.name}}); break;
      case Event::Kind::ModelCompleted:
        add("model_completed", {{"tool_call_count", number},
                                {"input_tokens", usage ? usage->input_tokens : 0},
                                {"output_tokens", usage ? usage->output_tokens : 0},
                                {"usage_reported", usage.has_value()}});
        break;
      case Event::Kind::OutputRetry:
        add("output_retry", {{"attempt", number}, {"error_type", kinds::validation.name}});
        break;
      case Event::Kind::ApprovalRequested:
        add("approval_requested", {{"call_id", call->id}, {"tool", call->name}});
        break;
      case Event::Kind::ToolStarted:
        add("tool_started", {{"call_id", call->id}, {"tool", call->name}});
        break;
      case Event::Kind::ToolCompleted:
        add("tool_completed", {{"call_id", call->id}, {"tool", call->name}, {"success", success}});
        add("tool_result_attached", {{"call_id", call->id}});
        break;
    }
  }
  if (facts.error.is_null()) {
    add("run_completed");
  } else {
    add("run_stopped", {{"status", status_of(facts)}, {"error", error_of(facts)}});
  }
  return make_list(std::move(list));
}

struct Field {
  std::string_view name;
  Value (*get)(const Facts&);
};

constexpr std::array fields{
    Field{"run_id", [](const Facts& facts) -> Value { return facts.run_id; }},
    Field{"schema_version", [](const Facts&) -> Value { return 1; }},
    Field{"config", config_of},
    Field{"metadata", metadata_of},
    Field{"agent_name", [](const Facts& facts) -> Value { return facts.definition->name; }},
    Field{"model", [](const Facts& facts) -> Value { return config::ModelName{facts.progress.model}.id; }},
    Field{"provider",
          [](const Facts& facts) -> Value { return api_of(*facts.definition, facts.progress.model); }},
    Field{"status", [](const Facts& facts) -> Value { return status_of(facts); }},
    Field{"messages",
          [](const Facts& facts) { return facts.progress.history.to_data(facts.progress.system.get()); }},
    Field{"model_calls", [](const Facts& facts) -> Value { return facts.progress.model_calls; }},
    Field{"tool_calls", [](const Facts& facts) -> Value { return facts.progress.tool_calls; }},
    Field{"input_tokens", tokens_of<&providers::Usage::input_tokens>},
    Field{"output_tokens", tokens_of<&providers::Usage::output_tokens>},
    Field{"usage_reported", has_usage},
    Field{"output", [](const Facts& facts) -> Value { return facts.progress.output; }},
    Field{"error", error_of},
    Field{"pending_calls", pending_calls_of},
    Field{"tool_journal", tool_journal_of},
    Field{"approvals", approvals_of},
    Field{"events", events_of},
    Field{"created_at", [](const Facts& facts) { return member(facts.times, "created_at"); }},
    Field{"elapsed", [](const Facts& facts) { return member(facts.times, "elapsed"); }},
};

}  // namespace

std::string RunState::display() const {
  return fmt::format("<RunState of {}: {}>", facts_.definition->name, status_of(facts_));
}

std::optional<Value> RunState::field(std::string_view name) const {
  if (name == "success") return facts_.error.is_null();
  const auto* found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) return std::nullopt;
  if (name != "messages") return found->get(facts_);
  if (messages_.is_null()) messages_ = found->get(facts_);
  return messages_;
}

std::optional<Value> RunState::as_data() const {
  Value data = make_map();
  for (const auto& [name, get] : fields) data.own_map().set(name, get(facts_));
  return data;
}

}  // namespace nexa::agent
