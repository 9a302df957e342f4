#include "serve/cors.h"

#include <algorithm>

#include "support/text.h"
#include "web/options.h"
#include "web/response.h"

namespace nexa::serve {

CorsPolicy::CorsPolicy(const Value& settings) {
  web::Options options{web::map_argument(settings, "cors"), "`cors`"};
  origins_ = options.texts("origins", {"*"});
  methods_ =
      to_upper(join(options.texts("methods", {"GET", "POST", "PUT", "DELETE", "PATCH", "OPTIONS"}), ", "));
  headers_ = join(options.texts("headers", {"Content-Type", "Authorization", "Accept"}), ", ");
  allows_credentials_ = options.flag("credentials", false);
  max_age_seconds_ = options.seconds("max_age", 86400);
  options.refuse_others();

  if (allows_credentials_ && allows_any())
    raise(kinds::value, "`cors` cannot allow `credentials` for the origin `*`; list the sites");
  web::check_header("methods", methods_);
  web::check_header("headers", headers_);
  // As a browser spells one.
  for (std::string& origin : origins_)
    origin = to_lower(origin.ends_with('/') ? origin.substr(0, origin.size() - 1) : origin);
}

io::Headers CorsPolicy::headers_for(const IncomingRequest& request, bool is_preflight) const {
  io::Headers headers;
  const std::string origin{io::find_header(request.headers, "origin").value_or("")};
  if (!allows_any()) headers.emplace_back("vary", "Origin");
  if (!allows_any() && (origin.empty() || std::ranges::count(origins_, origin) == 0)) return headers;

  headers.emplace_back("access-control-allow-origin", allows_any() ? "*" : origin);
  if (allows_credentials_) headers.emplace_back("access-control-allow-credentials", "true");
  if (is_preflight) {
    headers.emplace_back("access-control-allow-methods", methods_);
    headers.emplace_back("access-control-allow-headers", headers_);
    headers.emplace_back("access-control-max-age", std::to_string(max_age_seconds_));
  } else {
    headers.emplace_back("access-control-expose-headers", "x-nexa-run-id");
  }
  return headers;
}

bool CorsPolicy::allows_any() const {
  return std::ranges::count(origins_, "*") != 0;
}

}  // namespace nexa::serve
