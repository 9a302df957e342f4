#include "open/resolve/model.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "agent/exchange.h"
#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "providers/chat.h"
#include "run/boundary.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::open {
namespace {

using namespace std::chrono_literals;

// The name and the result are those of an agent's request, so that runs list and count both alike.
constexpr Declaration requesting{"model.request", "", "Asks a model for its next reply.", EffectClass::Read};

constexpr std::string_view opening_line = "Answer with one JSON object that fits `response_schema`.\n";

// Chat Completions, with the one member that an environment may add.
class EnvironmentProvider final : public providers::Provider {
 public:
  EnvironmentProvider(const providers::Connection& connection, std::optional<bool> enable_thinking)
      : chat_{providers::make_chat_provider(connection)}, enable_thinking_{enable_thinking} {}

  Call prepare(const providers::Request& request, providers::TextSink on_text) override {
    Call call = chat_->prepare(request, std::move(on_text));
    if (enable_thinking_)
      call.request.body.insert(1, fmt::format(R"("enable_thinking":{},)", *enable_thinking_));
    return call;
  }

 private:
  std::unique_ptr<Provider> chat_;
  std::optional<bool> enable_thinking_;
};

const run::Usage& usage_of(const Bench& bench) {
  return bench.task.boundary().budget().usage();
}

std::string key_of(const Bench& bench, const ProviderSettings& provider) {
  bench.task.secrets().read(provider.api_key_env);
  return std::string{trim(bench.task.world().configuration.variable(provider.api_key_env).value_or(""))};
}

Value objection(std::string_view code, const std::string& message) {
  return make_map({{"blocked", code}, {"message", message}});
}

Value tokens_spent() {
  return objection("model_token_budget", "the tokens that --max-tokens allows are spent");
}

Value objection_to_request(const Bench& bench) {
  const Budget& budget = bench.budget;
  const std::optional<ProviderSettings>& provider = bench.environment.provider;
  if (budget.deadline && bench.task.world().loop.steady_time() >= *budget.deadline)
    return objection("resolution_timeout", "the time that --timeout allows has run out");
  if (!bench.environment.allow_model || !provider)
    return objection("model_unavailable",
                     "it needs a model, so the environment needs `allow_model` and `provider`");
  if (usage_of(bench).model_calls >= budget.max_model_calls)
    return objection("model_call_budget", "the requests that --max-model-calls allows are spent");
  if (usage_of(bench).tokens() >= budget.max_tokens) return tokens_spent();
  if (key_of(bench, *provider).empty())
    return objection("credential_unavailable",
                     fmt::format("set {} to the provider's key", provider->api_key_env));
  return {};
}

// It is observed, because a run that goes on may have been given another budget.
void heed(const Bench& bench, const std::function<Value()>& find_objection) {
  const Value found = run::observe(bench.task, "open.budget", make_map(), find_objection);
  if (!found.is_null()) fail(member_text(found, "blocked"), "{}", member_text(found, "message"));
}

class Asking final : public io::Activity {
 public:
  Asking(const Bench& bench, const ProviderSettings& settings, const Value& request, run::Settle settle)
      : key_{key_of(bench, settings)},
        provider_{{settings.base_url, key_, bench.environment.model, "max_completion_tokens"},
                  settings.enable_thinking},
        format_{.name = "nexa_response", .schema = member(request, "response_schema")},
        messages_{
            providers::make_message(providers::Role::User, std::string{opening_line} + to_json(request))} {
    const Budget& budget = bench.budget;
    request_.max_tokens =
        std::clamp<std::int64_t>(budget.max_tokens - usage_of(bench).tokens(), 1, budget.max_output_tokens);
    // The run's own deadline comes first.
    const auto patience = std::chrono::ceil<io::Duration>(1s * budget.timeout_seconds) + 1s;
    exchange_ = agent::start_exchange(
        bench.task.world(), provider_, request_, patience, nullptr,
        [this, settle = std::move(settle)](const providers::Answer& answer) { settle(outcome_of(answer)); });
  }

 private:
  run::Outcome outcome_of(const providers::Answer& answer) const {
    if (const auto* reply = std::get_if<providers::Reply>(&answer)) return run::Succeeded{to_record(*reply)};
    // Servers quote the key that they refuse.
    const std::string& message = std::get<providers::Failure>(answer).message;
    return blocked_by("provider_failed",
                      key_.size() < shortest_key ? message : replace_all(message, key_, "[key]"));
  }

  static constexpr std::size_t shortest_key = 4;

  std::string key_;
  EnvironmentProvider provider_;
  providers::OutputFormat format_;
  std::array<providers::MessagePointer, 1> messages_;
  providers::Request request_{.format = &format_, .messages = messages_};
  io::Pending exchange_;
};

}  // namespace

vm::Routine<ModelAnswer> ask_model(const Bench& bench, const std::string& goal_name, const Value& request) {
  heed(bench, [&] { return objection_to_request(bench); });

  run::Effect effect{.declaration = &requesting,
                     .arguments = make_map({{"agent", goal_name}, {"input", member(request, "operation")}})};
  effect.metering = {.agent = goal_name, .model = bench.environment.model};
  effect.start = [&](const run::Attempt&, run::Settle settle) -> io::Pending {
    const ProviderSettings& settings = bench.environment.provider.value();
    // A request that a kill cut short is sent again without another look at the budget.
    if (key_of(bench, settings).empty())
      throw run::Fault{"set " + settings.api_key_env + " to the provider's key", run::Fault::Kind::Refused};
    return std::make_unique<Asking>(bench, settings, request, std::move(settle));
  };
  const Value record = co_await perform_or_block(bench.task, std::move(effect));

  const providers::Reply reply = providers::reply_from_record(record);
  if (!reply.usage) fail("usage_unreported", "the reply did not say how many tokens it used");
  heed(bench, [&] { return usage_of(bench).tokens() > bench.budget.max_tokens ? tokens_spent() : Value{}; });
  if (!reply.flaw.empty()) co_return ModelAnswer{.flaw = reply.flaw};
  const std::optional<Value> json = try_parse_data(reply.message.text);
  if (!json || !json->is(Tag::Map)) co_return ModelAnswer{.flaw = "the reply is not a JSON object"};
  co_return ModelAnswer{.json = *json};
}

}  // namespace nexa::open
