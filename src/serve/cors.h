#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "serve/http_server.h"
#include "value/objects.h"

namespace nexa::serve {

// Which other sites' pages may call a server.
class CorsPolicy {
 public:
  // From the value of a `cors` line. Raises an error for one that makes no sense.
  explicit CorsPolicy(const Value& settings);

  // For the response to that request.
  io::Headers headers_for(const IncomingRequest& request, bool is_preflight) const;

 private:
  bool allows_any() const;

  std::vector<std::string> origins_;
  std::string methods_;
  std::string headers_;
  bool allows_credentials_ = false;
  std::int64_t max_age_seconds_ = 0;
};

}  // namespace nexa::serve
