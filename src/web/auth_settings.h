#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "run/task.h"

namespace nexa::web {

struct Provider {
  std::string name;
  std::string client_id;
  std::string client_secret;
  std::string authorize_url;
  std::string token_url;
  std::string userinfo_url;
  // Separated by spaces.
  std::string scopes;
};

// What `enable_auth` was given. A program without `auth` has the defaults.
struct AuthSettings {
  std::vector<Provider> providers;
  // If empty, the store's own is used.
  std::string session_secret;
  std::int64_t session_ttl = 3600;
  std::string cookie_name = "nexa_session";
  bool cookie_secure = false;
  std::string cookie_samesite = "Lax";
  std::string success_url = "/";
  std::string failure_url = "/auth";
  std::string logout_url = "/";
  std::vector<std::string> protected_paths;
  // Without a final slash. If empty, the server's own address.
  std::string public_url;

  // The value of a `Set-Cookie` for the session. With 0 seconds it removes the cookie.
  std::string session_cookie(std::string_view value, std::int64_t seconds) const;
};

// Those of the run's program, which are worked out at first use.
vm::Routine<std::shared_ptr<const AuthSettings>> auth_settings(run::Task& task);

}  // namespace nexa::web
