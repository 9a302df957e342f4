#pragma once

#include <string_view>

#include "serve/http_server.h"
#include "value/objects.h"

namespace nexa::serve {

// A response of server-sent events. It ends with this object.
class EventStream final : public io::Activity {
 public:
  // `headers` are sent beside the stream's own.
  EventStream(io::Loop& loop, HttpServer::Respond respond, io::Headers headers = {});
  EventStream(const EventStream&) = delete;
  EventStream& operator=(const EventStream&) = delete;
  ~EventStream() override { respond_.end_stream(); }

  // The data goes as JSON, on one line. Without a name, it is a `message` event.
  void send(std::string_view name, const Value& data) const;

 private:
  void keep_alive();

  io::Loop& loop_;
  HttpServer::Respond respond_;
  io::Pending timer_;
};

}  // namespace nexa::serve
