// JWTs and API keys. No token or key is among an effect's arguments, so a run that is resumed without its
// request's credentials still gets the verdicts that it had.

#include <array>
#include <chrono>
#include <cmath>

#include "io/digest.h"
#include "run/records.h"
#include "run/sandbox/confinement.h"
#include "value/operators.h"
#include "value/portable.h"
#include "web/authority.h"
#include "web/builtins.h"
#include "web/options.h"
#include "web/response.h"
#include "web/signing.h"
#include "web/visit.h"

namespace nexa::web {
namespace {

using run::Task;
using SettingsPointer = std::shared_ptr<const AuthSettings>;

constexpr std::size_t key_digits = 32;

constexpr Declaration token_check{"std.auth.jwt_verify", "token: str|null, secret: str",
                                  "The claims; or null if the token is malformed, not HS256, wrongly signed, "
                                  "expired or early.",
                                  EffectClass::Observation, "jwt_verify"};
constexpr Declaration key_making{.name = "std.auth.api_key_generate",
                                 .parameters = "agent_name: str, ttl: int|float|null = null",
                                 .help = "A new API key, which lasts for `ttl` seconds or for ever.",
                                 .effect = EffectClass::Write,
                                 .aliases = "agent_api_key_generate std.auth.agent_api_key_generate",
                                 .leaves_evidence = true};
constexpr Declaration key_check{"std.auth.api_key_verify", "api_key: str|null",
                                "The key's `type`, `agent_name` and `created_at`, or null.",
                                EffectClass::Read, "agent_api_key_verify std.auth.agent_api_key_verify"};

std::int64_t now_seconds(Task& task) {
  return std::chrono::duration_cast<std::chrono::seconds>(task.world().loop.wall_time()).count();
}

std::string_view checked_secret(const Value& secret) {
  if (secret.text().empty()) raise(kinds::value, "the secret is empty, so anyone could sign a token");
  return secret.text();
}

std::string_view text_or_empty(const Value& value) {
  return value.is_null() ? std::string_view{} : value.text();
}

io::Duration to_lifetime(const Value& seconds, std::string_view name) {
  if (!seconds.is_number()) raise(kinds::type, "`{}` must be a number of seconds", name);
  const double count = to_double(seconds);
  if (std::isnan(count) || std::abs(count) > longest_seconds)
    raise(kinds::value, "`{}` may be 100 years at most", name);
  return std::chrono::duration_cast<io::Duration>(std::chrono::duration<double>{count});
}

// What `take` makes of the token is recorded. A stand-in that was never looked at raises an error.
Value observe_token(Task& task, std::string_view name, std::string_view token,
                    const std::function<Value()>& take) {
  const Value taken = run::observe(
      task, name, make_map(), [&] { return task.secrets().holds_stand_in(token) ? Value{false} : take(); });
  if (taken.is(Tag::Bool)) run::Secrets::refuse_stand_in();
  return taken;
}

vm::Routine<Value> jwt_sign(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  Value claims = map_argument(arguments[0], "claims");
  const std::string_view secret = checked_secret(arguments[1]);
  Options options{map_argument(arguments[2], "options"), "`jwt_sign`"};
  const Value lifetime = options.take("exp");
  const bool says_when = options.flag("iat", true);
  options.refuse_others();

  const std::int64_t now =
      run::observe(task, "auth.jwt_sign", make_map(), [&] { return now_seconds(task); }).as_int();
  if (says_when && member(claims, "iat").is_null()) claims.own_map().set("iat", now);
  if (!lifetime.is_null())
    claims.own_map().set("exp",
                         now + std::chrono::ceil<std::chrono::seconds>(to_lifetime(lifetime, "exp")).count());
  co_return sign_token(claims, secret);
}

vm::Routine<Value> jwt_verify(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  const std::string_view token = text_or_empty(arguments[0]);
  const std::string_view secret = checked_secret(arguments[1]);
  co_return observe_token(task, "auth.jwt_verify", token,
                          [&] { return verify_token(token, secret, now_seconds(task)); });
}

vm::Routine<Value> jwt_decode(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  const std::string_view token = text_or_empty(arguments[0]);
  const auto decode = [&] { return decode_token(token); };
  // In a request the token may be one that a replay no longer has.
  const bool is_in_request = !task.attachments().get<Visit>().identity.is_null();
  const Value claims = is_in_request ? observe_token(task, "auth.jwt_decode", token, decode) : decode();
  co_return claims.is_null() ? make_map() : claims;
}

// A replay must come by the same key, which is not stored. So it follows from the secret and the effect's
// key.
std::string derive_key(std::string_view secret, std::string_view seed) {
  return std::string{api_key_prefix} +
         io::sha256_hex(sign_for("api-key", secret, seed)).substr(0, key_digits);
}

vm::Routine<Value> api_key_generate(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  run::refuse_if_confined(task, "make API keys");
  const io::Loop& clock = task.world().loop;
  const Value& ttl = arguments[1];
  const io::Duration lifetime = ttl.is_null() ? io::Duration{} : to_lifetime(ttl, "ttl");
  const SettingsPointer settings = co_await auth_settings(task);
  const auto plan = [&](journal::Store& store, const std::string& seed) {
    Authority authority{store, clock, *settings};
    run::PlannedChange planned;
    const std::string hash = io::sha256_hex(derive_key(authority.secret_made_by(planned.change), seed));
    const Value stored = make_map({{"agent_name", arguments[0]}, {"created_at", authority.now_seconds()}});
    planned.change.records.put.push_back(
        {.key = std::string{key_records} + hash,
         .value = task.secrets().redact_json(to_portable(stored)),
         .expires_us = ttl.is_null() ? 0 : (clock.wall_time() + lifetime).count()});
    planned.result = make_map({{"seed", seed}, {"hash", hash}});
    return planned;
  };
  vm::Routine<Value> changing =
      run::change_store(task, key_making, make_map({{"agent_name", arguments[0]}, {"ttl", ttl}}), plan);
  const Value made = co_await changing;

  const std::string key =
      derive_key(Authority{task.world().store(), clock, *settings}.secret(), member_text(made, "seed"));
  const std::string hash = io::sha256_hex(key);
  if (hash != member_text(made, "hash")) {
    throw run::Fault{"the run made an API key under another `session_secret`; put that one back to go on",
                     run::Fault::Kind::Refused};
  }
  task.secrets().withhold("api_key." + hash.substr(0, key_digits / 2), key);
  co_return key;
}

vm::Routine<Value> api_key_verify(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  run::refuse_if_confined(task, "check API keys");
  const std::string_view key = text_or_empty(arguments[0]);
  std::function<Value(journal::Store&)> look = [&](journal::Store& store) {
    if (task.secrets().holds_stand_in(key)) run::Secrets::refuse_stand_in();
    const AuthSettings usual;
    return Authority{store, task.world().loop, usual}.verify_key(key);
  };
  co_return co_await run::read_store(task, key_check, make_map(), std::move(look));
}

constexpr auto builtins = std::to_array<vm::Builtin>({
    {{"std.auth.jwt_sign", "claims, secret: str, options: dict|str = {}",
      R"(An HS256 token. It has `iat` unless `"iat": false`; `"exp": SECONDS` adds an expiry.)",
      EffectClass::Observation, "jwt_sign"},
     jwt_sign},
    {token_check, jwt_verify},
    {{"std.auth.jwt_decode", "token: str|null", "The claims, unverified, or `{}`.", EffectClass::Pure,
      "jwt_decode"},
     jwt_decode},
    {key_making, api_key_generate},
    {key_check, api_key_verify},
});

}  // namespace

vm::Builtins token_builtins() {
  return builtins;
}

}  // namespace nexa::web
