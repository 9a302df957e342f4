#pragma once

#include <string>

#include "runtime/worker.h"
#include "serve/http_server.h"

namespace nexa::serve {

struct ServingCounters;

// `/health` and Prometheus's `/metrics` for a worker or a server. They have a port of their own, so they
// clash with no route and need not be public.
class Monitor {
 public:
  // All that it is given outlives it. `serving` is null for a worker.
  Monitor(io::EventLoop& loop, const ListenAddress& address, runtime::Platform& platform,
          const runtime::Worker& worker, const ServingCounters* serving = nullptr);

  const std::string& origin() const { return origin_; }

 private:
  HttpServer listen(io::EventLoop& loop, const ListenAddress& address);
  io::HttpResponse answer(const IncomingRequest& request) const;
  std::string metrics() const;

  runtime::Platform& platform_;
  const runtime::Worker& worker_;
  const ServingCounters* serving_;
  std::string origin_;
  HttpServer server_;
};

}  // namespace nexa::serve
