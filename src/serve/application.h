#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/unattended_console.h"
#include "serve/site_server.h"

namespace nexa::serve {

struct ApplicationOptions {
  // As in ListenAddress.
  std::string host = "127.0.0.1";
  // Replaces the port of the first `server`.
  std::optional<std::uint16_t> port;
  HttpLimits limits;
  runtime::WorkerOptions worker;
};

// A program at work as a service: it answers its servers' requests, works its jobs and resumes its runs.
class Application {
 public:
  // It listens on return. The host outlives it. Throws a Refusal.
  Application(io::EventLoop& loop, const Host& host, const std::shared_ptr<const runtime::Program>& program,
              const ApplicationOptions& options);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();

  // `http://HOST:PORT` of each server.
  const std::vector<std::string>& origins() const { return origins_; }

  // Takes no more requests. As for Worker::stop, what is still at work after `grace` is parked.
  void stop(io::Duration grace);
  bool has_stopped() const;

  const ServingCounters& counters() const { return counters_; }
  const runtime::Worker& worker() const { return *worker_; }

 private:
  io::UnattendedConsole console_;
  ServingCounters counters_;
  std::shared_ptr<const web::AuthSettings> auth_;
  std::vector<std::string> origins_;
  std::optional<RequestRuns> runs_;
  std::list<SiteServer> sites_;
  std::list<HttpServer> servers_;
  // Last, since its runs refer to the rest.
  std::optional<runtime::Worker> worker_;

  io::Loop& loop_;
  // For the last responses to be taken, once the runs have ended.
  mutable io::Pending lingering_;
  mutable bool has_lingered_ = false;
};

}  // namespace nexa::serve
