#include "serve/event_stream.h"

#include <fmt/core.h>

#include "value/json.h"

namespace nexa::serve {
namespace {

// Proxies close a connection that has been silent for a minute or less.
constexpr io::Duration comment_interval = std::chrono::seconds{15};

}  // namespace

EventStream::EventStream(io::Loop& loop, HttpServer::Respond respond, io::Headers headers)
    : loop_{loop}, respond_{std::move(respond)} {
  headers.emplace_back("content-type", "text/event-stream");
  // nginx would hold the events back.
  headers.emplace_back("x-accel-buffering", "no");
  if (!io::find_header(headers, "cache-control")) headers.emplace_back("cache-control", "no-store");
  respond_.begin_stream({.status = 200, .headers = std::move(headers)});
  keep_alive();
}

void EventStream::send(std::string_view name, const Value& data) const {
  const std::string heading = name.empty() ? "" : fmt::format("event: {}\n", name);
  respond_.stream(fmt::format("{}data: {}\n\n", heading, to_json(data)));
}

void EventStream::keep_alive() {
  timer_ = loop_.after(comment_interval, [this] {
    respond_.stream(":\n\n");
    keep_alive();
  });
}

}  // namespace nexa::serve
