#include "agent/call.h"

#include <algorithm>

#include "agent/artifacts.h"
#include "agent/file_effects.h"
#include "agent/model_override.h"
#include "agent/orchestration/context.h"
#include "agent/orchestration/hooks.h"
#include "agent/spans.h"
#include "run/waits.h"
#include "support/duration.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/json.h"

namespace nexa::agent {
namespace {

using namespace std::chrono_literals;
using providers::Message;
using providers::Role;

constexpr Declaration experience_loading{"agent.experience", "", "Reads an agent's experience file.",
                                         EffectClass::Read};

io::Duration delay_after(const providers::Failure& failure, std::int64_t attempt) {
  if (failure.retry_after_seconds) return run::to_duration(*failure.retry_after_seconds, "Retry-After");
  // From a quarter of a second up to 32 seconds.
  return 250ms * (1 << std::min<std::int64_t>(attempt - 1, 7));
}

Message result_message(const providers::ToolCall& call, const vm::Completion& completion) {
  if (completion.failed) return tool_error(call, completion.value.as_error().message);
  const Value& result = completion.value.is(Tag::Ok) ? completion.value.unboxed() : completion.value;
  try {
    if (result.is(Tag::Err)) return tool_error(call, display(result.unboxed()));
    return tool_result(call,
                       result.is(Tag::String) ? std::string{result.text()} : to_json(result, spaced_json));
  } catch (const Raised& raised) {
    return tool_error(call,
                      "the tool ran, but its result cannot be shown: " + raised.error.as_error().message);
  }
}

}  // namespace

AgentCall::AgentCall(run::Task& task, DefinitionPointer definition, History history, Printing printing)
    : task_{task},
      definition_{std::move(definition)},
      printing_{printing},
      progress_{.history = std::move(history), .system = definition_->system},
      model_names_{model_names(task, *definition_)},
      model_{&Model::find(task, *definition_, model_names_.front())} {
  progress_.model = model_names_.front();
}

vm::Routine<Value> AgentCall::within_timeout(vm::Routine<Value> turns) {
  vm::Routine<Value> timed = run::with_deadline(task_, definition_->limits.timeout, std::move(turns), [this] {
    return make_error(kinds::agent_timeout,
                      fmt::format("agent `{}` took longer than its timeout of {} seconds", definition_->name,
                                  in_seconds(definition_->limits.timeout)));
  });
  if (run::Span::is_wanted(task_))
    timed = trace_agent_call(task_, definition_, progress_.model, std::move(timed));
  // The flow of an actor or a branch may register a hook while the call is under way.
  if (!definition_->fires_hooks || Flow::find(task_) == nullptr) return timed;
  return with_error_hooks(task_, std::move(timed));
}

vm::Routine<Value> AgentCall::take_turn(Input input) {
  const Definition& agent = *definition_;
  std::vector<std::string> received;
  if (agent.context.is_declared || !input.contexts.empty())
    received = receive_contexts(task_, agent, input, progress_);
  std::vector<Value> contract_arguments;
  if (!agent.precondition.is_null() || !agent.postcondition.is_null())
    contract_arguments = {input.text, input.arguments};
  if (!agent.precondition.is_null()) co_await task_.fiber().call(agent.precondition, contract_arguments);
  if (!agent.experience_path.empty() && !has_loaded_experience_) co_await load_experience();

  begin_turn(received, std::move(input));
  vm::Routine<Value> conversation = agent.caches && !agent.tools ? converse_through_cache() : converse();
  Value answer = co_await conversation;

  if (!agent.postcondition.is_null()) {
    contract_arguments.push_back(answer);
    co_await task_.fiber().call(agent.postcondition, std::move(contract_arguments));
  }
  if (!agent.context.sink_slot.empty()) share_context(task_, definition_, progress_);
  co_return answer;
}

vm::Routine<Value> AgentCall::finish_turn(Input input) {
  const Definition& agent = *definition_;
  if (!agent.experience_path.empty()) co_await load_experience();
  const History& history = progress_.history;
  window_ = {.turn_start = history.start_of_last_turns(1)};
  if (agent.max_history_turns)
    window_.first_sent = history.start_of_last_turns(static_cast<std::size_t>(*agent.max_history_turns));

  std::optional<Value> answer;
  const Message& last = *history.messages().back();
  if (last.role == Role::Assistant && last.calls.empty()) answer = co_await read_or_correct(last.text);
  co_await answer_open_calls();
  if (!answer) answer = co_await converse();

  std::vector<Value> contract_arguments{input.text, input.arguments, *answer};
  if (!agent.postcondition.is_null())
    co_await task_.fiber().call(agent.postcondition, std::move(contract_arguments));
  co_return std::move(*answer);
}

void AgentCall::begin_turn(const std::vector<std::string>& received, Input input) {
  History& history = progress_.history;
  window_ = {.turn_start = history.size()};
  if (const std::optional<std::int64_t> turns = definition_->max_history_turns)
    window_.first_sent = history.start_of_last_turns(static_cast<std::size_t>(*turns - 1));
  for (const std::string& text : received) history.add({.text = text});
  new_input_ = history.add({.text = input.text + input.reflections, .images = std::move(input.images)}).text;
}

bool AgentCall::fires_hooks() const {
  return definition_->fires_hooks && has_hooks(task_);
}

void AgentCall::end_printed_line(std::string_view text) {
  if (printing_ == Printing::AsLines && !text.empty() && !text.ends_with('\n')) task_.print("\n");
}

vm::Routine<> AgentCall::load_experience() {
  const std::string& path = definition_->experience_path;
  std::function<Value()> load = [&] {
    return Value{repair_utf8(read_if_present(resolve_path(task_, path)).value_or(""))};
  };
  Value arguments = make_map({{"path", path}});
  const Value experience =
      co_await load_effect(task_, experience_loading, std::move(arguments), std::move(load));
  has_loaded_experience_ = true;
  if (experience.text().empty()) co_return;
  std::string text = progress_.system ? progress_.system->text + "\n\n" : "";
  text.append("[Experience / Long-term Memory]:\n").append(experience.text());
  progress_.system = providers::make_message(Role::System, std::move(text));
}

vm::Routine<Value> AgentCall::converse() {
  // A model that pauses gives one answer in several replies.
  std::string text;
  while (true) {
    fit_window(task_, definition_->name, progress_, window_);
    providers::Reply received = co_await next_reply();
    const Message& reply = progress_.history.add(std::move(received.message));
    text += reply.text;
    if (fires_hooks()) co_await fire_hooks(task_, HookEvent::AfterStep);
    if (!reply.calls.empty()) {
      co_await answer_open_calls();
    } else if (received.is_paused) {
      continue;
    } else {
      std::optional<Value> answer = co_await read_or_correct(text);
      if (answer) co_return std::move(*answer);
    }
    text.clear();
  }
}

vm::Routine<Value> AgentCall::converse_through_cache() {
  fit_window(task_, definition_->name, progress_, window_);
  ModelRequest first = next_request();
  if (const std::optional<std::string> cached = co_await find_cached(task_, first)) {
    try {
      Value answer = definition_->output.read(*cached);
      progress_.events.push_back({Event::Kind::CacheHit});
      progress_.output = progress_.history.add({.role = Role::Assistant, .text = *cached}).text;
      if (first.prints_text) task_.print(*cached);
      end_printed_line(*cached);
      co_return answer;
    } catch (const Raised&) {  // NOLINT(bugprone-empty-catch): an answer that no longer fits is a miss.
    }
  }
  const std::size_t asked = progress_.history.size();
  Value answer = co_await converse();
  first.request.messages = progress_.history.messages().first(asked);
  if (model_index_ == 0) co_await store_cached(task_, first, progress_.output);
  co_return answer;
}

vm::Routine<std::optional<Value>> AgentCall::read_or_correct(const std::string& answer) {
  const OutputRule& rule = definition_->output;
  std::optional<Value> value;
  std::string problem;
  try {
    value = rule.read(answer);
  } catch (const Raised& raised) {
    problem = raised.error.as_error().message;
  }
  if (value && !rule.review.is_null()) {
    std::vector<Value> arguments{*value};
    const Value objection = co_await task_.fiber().call(rule.review, std::move(arguments));
    if (!objection.is_null()) {
      problem = display(objection);
      value.reset();
    }
  }
  if (value) {
    progress_.output = answer;
    co_return value;
  }
  if (!spend_correction()) {
    raise(kinds::validation, "agent `{}` gave no valid answer after {} correction(s): {}", definition_->name,
          progress_.corrections, problem);
  }
  progress_.history.add(
      {.text = fmt::format("That answer was not valid: {}. Answer again, with valid JSON only.", problem),
       .name = std::string{providers::correction_name}});
  co_return std::nullopt;
}

bool AgentCall::spend_correction() {
  if (progress_.corrections + 1 >= definition_->limits.attempts) return false;
  progress_.events.push_back({Event::Kind::OutputRetry, ++progress_.corrections});
  return true;
}

ModelRequest AgentCall::next_request() {
  const Definition& agent = *definition_;
  const bool offers_tools = agent.tools && agent.tool_strategy != ToolStrategy::None &&
                            progress_.tool_calls < agent.limits.tool_calls;
  const bool streams = agent.streams || printing_ == Printing::AsLines;
  return {.model = *model_,
          .request = {.agent = agent.name,
                      .test = task_.attachments().get<ModelOverride>().test,
                      .system = progress_.system.get(),
                      .tools = offers_tools ? &agent.tools->offer() : nullptr,
                      .format = agent.output.format ? &*agent.output.format : nullptr,
                      .messages = progress_.history.messages(),
                      .first_sent = window_.first_sent,
                      .must_call_tool =
                          agent.tool_strategy == ToolStrategy::Required && progress_.tool_calls == 0,
                      .stream = streams,
                      .max_tokens = agent.max_tokens,
                      .temperature = agent.temperature},
          .new_input = new_input_,
          .timeout = agent.limits.timeout,
          .prints_text = streams && printing_ != Printing::Silent};
}

vm::Routine<providers::Reply> AgentCall::next_reply() {
  std::string problems;
  while (true) {
    providers::Answer answer = co_await ask_current_model();
    auto* reply = std::get_if<providers::Reply>(&answer);
    if (reply != nullptr && reply->flaw.empty()) co_return std::move(*reply);
    problems += fmt::format("{} model `{}`: {}", problems.empty() ? "" : "; nor from", progress_.model,
                            reply != nullptr ? reply->flaw : std::get<providers::Failure>(answer).message);
    if (model_index_ + 1 == model_names_.size()) break;
    progress_.model = model_names_[++model_index_];
    model_ = &Model::find(task_, *definition_, progress_.model);
  }
  raise(kinds::provider, "agent `{}` got no answer from{}", definition_->name, problems);
}

vm::Routine<providers::Answer> AgentCall::ask_current_model() {
  const Limits& limits = definition_->limits;
  for (std::int64_t attempt = 1;; ++attempt) {
    providers::Answer answer = co_await ask_once(attempt);
    auto* failure = std::get_if<providers::Failure>(&answer);
    if (failure == nullptr || !failure->is_passing) co_return answer;
    progress_.events.push_back({Event::Kind::ModelRetry});
    if (attempt >= limits.attempts) {
      if (attempt > 1) failure->message += fmt::format(" (tried {} times)", attempt);
      co_return answer;
    }
    const io::Duration delay = delay_after(*failure, attempt);
    if (waited_ + delay >= limits.timeout) {
      failure->message +=
          fmt::format(" (a retry in {} seconds would come after the timeout)", in_seconds(delay));
      co_return answer;
    }
    waited_ += delay;
    if (delay > io::Duration::zero()) co_await run::sleep(task_, delay);
  }
}

vm::Routine<providers::Answer> AgentCall::ask_once(std::int64_t attempt) {
  task_.check_stop();
  if (progress_.model_calls >= definition_->limits.model_calls) {
    raise(kinds::quota, "agent `{}` has made its {} model requests; `max_model_calls` allows more",
          definition_->name, progress_.model_calls);
  }
  if (fires_hooks()) co_await fire_hooks(task_, HookEvent::BeforeStep);
  ++progress_.model_calls;
  progress_.events.push_back({Event::Kind::ModelStarted, attempt});
  const ModelRequest request = next_request();
  new_input_.reset();
  providers::Answer answer = co_await request_reply(task_, request);
  if (const auto* reply = std::get_if<providers::Reply>(&answer)) {
    end_printed_line(reply->message.text);
    progress_.events.push_back({.kind = Event::Kind::ModelCompleted,
                                .number = std::ssize(reply->message.calls),
                                .usage = reply->usage});
  }
  co_return answer;
}

vm::Routine<> AgentCall::answer_open_calls() {
  bool is_corrected = false;
  for (const providers::ToolCall* open : progress_.history.open_calls()) {
    const providers::ToolCall& call = *open;
    task_.check_stop();
    auto checked = check(call);
    if (const auto* problem = std::get_if<std::string>(&checked)) {
      is_corrected = is_corrected || spend_correction();
      if (!is_corrected)
        raise(kinds::tool, "agent `{}` has no corrections left: {}", definition_->name, *problem);
      progress_.history.add(tool_error(call, *problem));
      continue;
    }
    Message result = co_await answer_call(call, std::get<ToolSet::Accepted>(std::move(checked)));
    progress_.events.push_back(
        {.kind = Event::Kind::ToolCompleted, .call = &call, .success = !result.is_error});
    progress_.history.add(std::move(result));
    if (fires_hooks()) co_await fire_hooks(task_, HookEvent::AfterTool, call.name);
  }
}

std::variant<ToolSet::Accepted, std::string> AgentCall::check(const providers::ToolCall& call) const {
  if (definition_->tools && definition_->tool_strategy != ToolStrategy::None)
    return definition_->tools->check(call);
  return fmt::format("there is no tool {}; answer without tools", abbreviate(call.name));
}

vm::Routine<Message> AgentCall::answer_call(const providers::ToolCall& call, ToolSet::Accepted accepted) {
  // Whether this call needs an approval or an artifact must not renumber the next request.
  const run::Task::Level level{task_};
  run::ToolCall checked{.id = call.id, .name = call.name, .arguments = std::move(accepted.arguments)};
  const Permission permission = co_await seek_permission(task_, *accepted.tool, checked);
  if (permission.was_asked) {
    progress_.events.push_back(
        {.kind = Event::Kind::ApprovalRequested, .call = &call, .success = permission.denial.empty()});
  }
  if (!permission.denial.empty()) co_return tool_error(call, permission.denial);
  if (progress_.tool_calls >= definition_->limits.tool_calls) {
    raise(kinds::quota,
          "agent `{}` has made its {} tool calls, so `{}` was not run; `max_tool_calls` allows more",
          definition_->name, progress_.tool_calls, call.name);
  }
  if (fires_hooks()) co_await fire_hooks(task_, HookEvent::BeforeTool, call.name);
  ++progress_.tool_calls;
  progress_.events.push_back({.kind = Event::Kind::ToolStarted, .call = &call});
  const ToolOutcome outcome = co_await run_tool(task_, *accepted.tool, checked);
  progress_.has_written = progress_.has_written || outcome.has_written;
  if (outcome.completion.stopped()) raise(outcome.completion.value);
  Message result = result_message(call, outcome.completion);
  if (needs_artifact(task_, result.text)) result.text = co_await save_artifact(task_, result.text);
  co_return result;
}

}  // namespace nexa::agent
