#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_set>

#include "serve/http_server.h"
#include "serve/mcp_service.h"

namespace nexa::serve {

// One message on each line of a console's input and output. The end of the input parks the service.
class McpOverStdio {
 public:
  McpOverStdio(McpService& service, io::Console& console) : service_{service}, console_{console} { read(); }

 private:
  void read();
  void handle(std::string_view line);

  McpService& service_;
  io::Console& console_;
  io::Pending reading_;
};

// Streamable HTTP, as the handler of an HttpServer. Every response is plain JSON.
class McpOverHttp {
 public:
  static constexpr std::string_view path = "/mcp";

  explicit McpOverHttp(McpService& service) : service_{service} {}

  io::Pending handle(const IncomingRequest& request, const HttpServer::Respond& respond);

 private:
  io::Pending handle_sessionless(const IncomingRequest& request, const Value& message,
                                 const HttpServer::Respond& respond);
  void handle_in_session(const IncomingRequest& request, const Value& message,
                         const HttpServer::Respond& respond);
  void open_session(const Value& message, const HttpServer::Respond& respond);
  // Nothing if the request names a live session and a version that we speak.
  std::optional<io::HttpResponse> objection_to(const IncomingRequest& request) const;

  McpService& service_;
  std::unordered_set<std::string> sessions_;
  // Oldest first, ended ones included. Clients vanish without a word, so the oldest are forgotten.
  std::deque<std::string> opened_;
  // Each sessionless request is a client of its own.
  std::uint64_t sessionless_count_ = 0;
};

}  // namespace nexa::serve
