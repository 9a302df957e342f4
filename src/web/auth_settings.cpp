#include "web/auth_settings.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "syntax/route_pattern.h"
#include "value/display.h"
#include "value/json.h"
#include "vm/intrinsics.h"
#include "web/builtins.h"
#include "web/encoding.h"
#include "web/options.h"
#include "web/response.h"

namespace nexa::web {
namespace {

using SettingsPointer = std::shared_ptr<const AuthSettings>;

// Opaque, so that showing it shows no secret.
class AuthHandle final : public Handle {
 public:
  explicit AuthHandle(SettingsPointer settings) : settings_{std::move(settings)} {}

  // Null for the declared name itself.
  const SettingsPointer& settings() const { return settings_; }
  std::string_view type_name() const override { return "auth"; }
  std::string display() const override { return "<auth>"; }

 private:
  SettingsPointer settings_;
};

// An attachment.
struct DeclaredAuth {
  Value thunk;
  SettingsPointer settings;
};

Provider preset_for(std::string_view name) {
  if (name == "google") {
    return {.authorize_url = "https://accounts.google.com/o/oauth2/v2/auth",
            .token_url = "https://oauth2.googleapis.com/token",
            .userinfo_url = "https://openidconnect.googleapis.com/v1/userinfo",
            .scopes = "openid email profile"};
  }
  if (name != "github") return {};
  return {.authorize_url = "https://github.com/login/oauth/authorize",
          .token_url = "https://github.com/login/oauth/access_token",
          .userinfo_url = "https://api.github.com/user",
          .scopes = "read:user user:email"};
}

void check_word(std::string_view what, const std::string& text) {
  if (text.empty() || percent_encode(text) != text)
    raise(kinds::value, "{} must be made of letters, digits, `-`, `_` and `.`, not {}", what,
          abbreviate(text));
}

void check_url(std::string_view what, const std::string& url) {
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    raise(kinds::value, "{} must be a URL that starts with https:// or http://", what);
  check_header("location", url);
}

Provider read_provider(const Value& entry) {
  Options options{map_argument(entry, "a provider"), "a provider"};
  const std::string name = options.text("name", "");
  check_word("a provider's `name`", name);
  if (name == "logout") raise(kinds::value, "no provider may be named `logout`");
  const Provider preset = preset_for(name);
  Provider provider{name,
                    options.text("client_id", ""),
                    options.text("client_secret", ""),
                    options.text("authorize_url", preset.authorize_url),
                    options.text("token_url", preset.token_url),
                    options.text("userinfo_url", preset.userinfo_url),
                    join(options.texts("scopes", {preset.scopes}), " ")};
  options.refuse_others();
  if (provider.client_id.empty()) raise(kinds::value, "the provider `{}` has no `client_id`", name);
  check_url(fmt::format("the `authorize_url` of `{}`", name), provider.authorize_url);
  check_url(fmt::format("the `token_url` of `{}`", name), provider.token_url);
  check_url(fmt::format("the `userinfo_url` of `{}`", name), provider.userinfo_url);
  return provider;
}

void check_settings(const AuthSettings& settings) {
  check_word("`cookie_name`", settings.cookie_name);
  if (!settings.public_url.empty()) check_url("`public_url`", settings.public_url);
  const std::string same_site = to_lower(settings.cookie_samesite);
  if (same_site != "lax" && same_site != "strict" && same_site != "none")
    raise(kinds::value, "`cookie_samesite` must be `Lax`, `Strict` or `None`");
  for (const std::string& url : {settings.success_url, settings.failure_url, settings.logout_url})
    check_header("location", url);
  for (const std::string& path : settings.protected_paths) {
    if (const std::string flaw = parse_route_pattern(path).flaw; !flaw.empty())
      raise(kinds::value, "in `protected_paths`: {}", flaw);
  }
}

void read_options(AuthSettings& settings, const Value& given) {
  Options options{map_argument(given, "options"), "`enable_auth`"};
  settings.session_secret = options.text("session_secret", "");
  if (settings.session_secret.empty() && options.has("session_secret"))
    raise(kinds::value, "`session_secret` is empty; set it, or leave it out to have one generated");
  settings.session_ttl = options.seconds("session_ttl", settings.session_ttl);
  settings.cookie_name = options.text("cookie_name", settings.cookie_name);
  settings.public_url = options.text("public_url", "");
  while (settings.public_url.ends_with('/')) settings.public_url.pop_back();
  settings.cookie_secure = options.flag("cookie_secure", settings.public_url.starts_with("https://"));
  settings.cookie_samesite = options.text("cookie_samesite", settings.cookie_samesite);
  settings.success_url = options.text("success_url", settings.success_url);
  settings.failure_url = options.text("failure_url", settings.failure_url);
  settings.logout_url = options.text("logout_url", settings.logout_url);
  settings.protected_paths = options.texts("protected_paths", {});
  // As other routers write "all below it".
  for (std::string& path : settings.protected_paths) {
    while (path.ends_with('*')) path.pop_back();
  }
  options.refuse_others();
  check_settings(settings);
}

Value enable_auth(vm::Arguments arguments) {
  const Value& given = arguments[0];
  const Value list = given.is(Tag::String) ? try_parse_json(given.text()).value_or(Value{}) : given;
  if (!list.is_sequence()) raise(kinds::value, "`providers` must be a list, or the JSON text of one");
  auto settings = std::make_shared<AuthSettings>();
  for (const Value& entry : list.items()) {
    Provider provider = read_provider(entry);
    if (std::ranges::count(settings->providers, provider.name, &Provider::name) != 0)
      raise(kinds::value, "two providers are named `{}`", provider.name);
    settings->providers.push_back(std::move(provider));
  }
  read_options(*settings, arguments[1]);
  return make_handle<AuthHandle>(std::move(settings));
}

Value oauth(vm::Arguments arguments) {
  Value entry =
      make_map({{"name", arguments[0]}, {"client_id", arguments[1]}, {"client_secret", arguments[2]}});
  const Value options = map_argument(arguments[3], "opts");
  for (const auto& [name, value] : options.as_map()) entry.own_map().set(name, value);
  return entry;
}

vm::Routine<Value> declare_auth(vm::Fiber& fiber, vm::Arguments arguments) {
  run::Task::of(fiber).attachments().get<DeclaredAuth>().thunk = arguments[1];
  co_return make_handle<AuthHandle>(nullptr);
}

constexpr auto builtins = std::to_array<vm::Builtin>({
    {{vm::intrinsics::declare_auth, "name, value, file"}, declare_auth},
    {{"std.auth.enable_auth", "providers: list|str, options: dict|str = {}",
      "The value of an `auth` declaration.", EffectClass::Pure, "enable_auth"},
     enable_auth},
    {{"std.auth.oauth", "name: str, client_id: str, client_secret: str, opts: dict|str = {}",
      "One provider for `enable_auth`.", EffectClass::Pure, "oauth"},
     oauth},
});

}  // namespace

std::string AuthSettings::session_cookie(std::string_view value, std::int64_t seconds) const {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite={}{}", cookie_name, value, seconds,
                     cookie_samesite, cookie_secure ? "; Secure" : "");
}

vm::Routine<SettingsPointer> auth_settings(run::Task& task) {
  auto& declared = task.attachments().get<DeclaredAuth>();
  if (!declared.settings && declared.thunk.is_null()) declared.settings = std::make_shared<AuthSettings>();
  if (declared.settings) co_return declared.settings;

  const Value value = co_await task.fiber().call(declared.thunk);
  const auto* handle = handle_cast<AuthHandle>(value);
  if (handle == nullptr || !handle->settings())
    raise(kinds::type, "an `auth` declaration needs `enable_auth(...)`");
  declared.settings = handle->settings();
  co_return declared.settings;
}

vm::Builtins auth_setting_builtins() {
  return builtins;
}

}  // namespace nexa::web
