#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "io/event_loop.h"
#include "io/http.h"
#include "serve/listener.h"

namespace nexa::serve {

struct IncomingRequest {
  std::string method;
  // The path and query, as they were sent.
  std::string target;
  io::Headers headers;
  std::string body;
};

struct HttpLimits {
  std::size_t max_body_bytes = std::size_t{10} << 20U;
  // Further clients wait to be accepted.
  std::size_t max_connections = 4096;
  // For a whole request to arrive, and for a whole response to be taken. A handler has as long as it needs.
  io::Duration transfer_time = std::chrono::seconds{60};
};

// HTTP/1.1 with keep-alive, on the event loop. It knows no routes. Requests that are malformed, too large or
// from a foreign Host or Origin never reach the handler.
class HttpServer {
 public:
  // At most once, at any time. It does nothing once the client has gone.
  using Respond = std::function<void(const io::HttpResponse&)>;
  // The activity, which may be null, is destroyed once the response is sent or the client has gone.
  using Handler = std::function<io::Pending(const IncomingRequest&, Respond)>;

  HttpServer(io::EventLoop& loop, Listener listener, HttpLimits limits, Handler handler);
  ~HttpServer();

  // Whether some response has been given, but not yet sent.
  bool is_sending() const { return sending_ > 0; }

 private:
  class Connection;

  void accept();

  io::EventLoop& loop_;
  Listener listener_;
  HttpLimits limits_;
  Handler handler_;
  std::size_t sending_ = 0;
  std::list<std::shared_ptr<Connection>> connections_;
  std::unique_ptr<io::Watch> watch_;
  io::Pending pause_;
};

// With a `text/plain` body.
io::HttpResponse plain_response(int status, std::string_view text);

}  // namespace nexa::serve
