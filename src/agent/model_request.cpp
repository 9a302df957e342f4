#include "agent/model_request.h"

#include <algorithm>

#include "agent/file_effects.h"
#include "agent/spans.h"
#include "agent/text_listener.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

using namespace std::chrono_literals;

constexpr Declaration requesting{"model.request", "", "Asks a model for its next reply.", EffectClass::Read};
constexpr Declaration cache_lookup{"cache.find", "", "Looks for a cached answer.", EffectClass::Read};
// It counts as a read, because a cache can be written any number of times.
constexpr Declaration cache_storing{"cache.store", "", "Caches an answer.", EffectClass::Read};

constexpr io::Duration cache_life = 24h;
// A connection that has hung for this long is given up, even if the call has time left.
constexpr io::Duration longest_request = 1h;

Value arguments_of(const ModelRequest& request) {
  Value arguments = make_map({{"agent", request.request.agent}});
  if (request.new_input) arguments.own_map().set("input", *request.new_input);
  return arguments;
}

run::Outcome outcome_of(const providers::Answer& answer) {
  if (const auto* reply = std::get_if<providers::Reply>(&answer)) return run::Succeeded{to_record(*reply)};
  const auto& failure = std::get<providers::Failure>(answer);
  const Value error = make_error(kinds::provider, failure.message);
  const Value wait = failure.retry_after_seconds ? Value{*failure.retry_after_seconds} : Value{};
  error.as_error().payload =
      make_map({{"status", failure.status}, {"passing", failure.is_passing}, {"retry_after", wait}});
  return run::Failed{error};
}

providers::Failure failure_of(const Error& error) {
  const Value wait = member(error.payload, "retry_after");
  return {.message = error.message,
          .status = static_cast<int>(member(error.payload, "status").as_int()),
          .is_passing = is_true(member(error.payload, "passing")),
          .retry_after_seconds = wait.is_null() ? std::nullopt : std::optional{to_double(wait)}};
}

void show(run::Task& task, std::string_view text) {
  const TextListener& listener = task.attachments().get<TextListener>();
  listener.hear ? listener.hear(text) : task.print(text);
}

// Empty if the request's answers are not cached.
std::string cache_path(run::Task& task, const ModelRequest& request) {
  const std::string key = request.model.cache_key(task, request.request);
  return key.empty() ? key : resolve_path(task, fmt::format(".nexa_cache/answers/{}.json", key));
}

Value read_cache(run::Task& task, const ModelRequest& request) {
  const std::string path = cache_path(task, request);
  if (path.empty()) return {};
  const Value entry = try_parse_json(read_if_present(path).value_or("")).value_or(Value{});
  const Value expiry = member(entry, "expires_us");
  const bool is_fresh = expiry.is(Tag::Int) && expiry.as_int() > task.world().loop.wall_time().count();
  return is_fresh ? member(entry, "text") : Value{};
}

FileToSave cache_entry(run::Task& task, const ModelRequest& request, std::string_view answer) {
  if (task.secrets().redact_text(std::string{answer}) != answer) return {};
  const io::Duration expiry = task.world().loop.wall_time() + cache_life;
  return {cache_path(task, request), to_json(make_map({{"expires_us", expiry.count()}, {"text", answer}}))};
}

}  // namespace

vm::Routine<providers::Answer> request_reply(run::Task& task, const ModelRequest& request) {
  bool has_printed = false;
  run::Effect effect{.declaration = &requesting, .arguments = arguments_of(request)};
  effect.metering = {std::string{request.request.agent}, request.model.name(), request.model.price()};
  effect.start = [&](const run::Attempt&, run::Settle settle) {
    providers::TextSink print;
    if (request.prints_text) {
      print = [&](std::string_view text) {
        has_printed = true;
        show(task, text);
      };
    }
    // The call's own deadline must come first.
    const io::Duration timeout = std::min<io::Duration>(request.timeout + 1s, longest_request);
    return request.model.ask(
        task, request.request, timeout, std::move(print),
        [settle = std::move(settle)](const providers::Answer& answer) { settle(outcome_of(answer)); });
  };
  vm::Routine<Value> exchange = run::perform(task, std::move(effect));
  if (run::Span::is_wanted(task)) exchange = trace_request(task, request, std::move(exchange));
  const vm::Completion result = co_await vm::capture(std::move(exchange));
  if (!result.failed) {
    providers::Reply reply = providers::reply_from_record(result.value);
    if (request.prints_text && !has_printed && !reply.message.text.empty()) show(task, reply.message.text);
    co_return reply;
  }
  if (result.stopped() || result.value.as_error().kind != kinds::provider.name) raise(result.value);
  // The next attempt's text should not run on from a broken one.
  if (has_printed) show(task, "\n");
  co_return failure_of(result.value.as_error());
}

vm::Routine<std::optional<std::string>> find_cached(run::Task& task, const ModelRequest& request) {
  std::function<Value()> load = [&] { return read_cache(task, request); };
  const Value text = co_await load_effect(task, cache_lookup, arguments_of(request), std::move(load));
  if (!text.is(Tag::String)) co_return std::nullopt;
  co_return std::string{text.text()};
}

vm::Routine<> store_cached(run::Task& task, const ModelRequest& request, std::string_view answer) {
  std::function<FileToSave()> describe = [&] { return cache_entry(task, request, answer); };
  try {
    co_await save_effect(task, cache_storing, make_map(), std::move(describe));
  } catch (const Raised& raised) {
    task.warn(task.fiber().location(), "the answer was not cached: " + raised.error.as_error().message);
  }
}

}  // namespace nexa::agent
