#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "io/loop.h"

namespace nexa::io {

using Headers = std::vector<std::pair<std::string, std::string>>;

// Ignores the case of `name`.
std::optional<std::string_view> find_header(const Headers& headers, std::string_view name);

struct HttpResponse {
  int status = 0;
  Headers headers;
  std::string body;
};

struct HttpRequest {
  std::string method;
  std::string url;
  Headers headers;
  std::string body;
  Duration timeout{};
  std::size_t max_body_bytes = 0;
  // Redirects to follow. The caller's headers are dropped when the origin changes.
  int max_redirects = 0;
  // A request that changes something gets a connection of its own: a pooled one may have been closed by
  // the server already, which would make an unknown outcome of a request that never arrived.
  bool fresh_connection = false;
  // If set, gets the body of a 2xx response piece by piece, and the response's `body` stays empty.
  // Returning false ends the transfer there, as a success.
  std::function<bool(const HttpResponse& head, std::string_view bytes)> on_body;
  // Fails with `Forbidden` rather than connect to a link-local address, where clouds keep their credentials.
  // It holds whatever name or redirect leads there.
  bool refuse_link_local = false;
};

struct HttpFailure {
  enum class Cause { InvalidRequest, Connection, Timeout, TooLarge, Forbidden };

  Cause cause = Cause::Connection;
  // False only if no byte of the request can have reached the server.
  bool maybe_sent = false;
  std::string message;
};

using HttpResult = std::variant<HttpResponse, HttpFailure>;

// Sends each request at most once, whatever happens to its connection.
class HttpClient {
 public:
  virtual ~HttpClient() = default;

  [[nodiscard]] virtual Pending send(HttpRequest request, std::function<void(HttpResult)> done) = 0;
};

}  // namespace nexa::io
