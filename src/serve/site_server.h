#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "serve/cors.h"
#include "serve/login.h"
#include "serve/request_runs.h"

namespace nexa::serve {

// Answers the requests of one `server` declaration. It does by itself all that needs none of the program's
// code, so that a stranger's request costs no run.
class SiteServer {
 public:
  // What a program's servers share. It outlives them.
  struct Shared {
    const Host& host;
    std::shared_ptr<const runtime::Program> program;
    const web::AuthSettings& auth;
    RequestRuns& runs;
    ServingCounters& counters;
  };

  // `index` counts the declarations. `origin` is where it listens. `cors` has a policy for each such line.
  SiteServer(const Shared& shared, web::Site site, std::size_t index, const std::string& origin,
             std::vector<CorsPolicy> cors);
  SiteServer(const SiteServer&) = delete;
  SiteServer& operator=(const SiteServer&) = delete;

  io::Pending handle(const IncomingRequest& incoming, HttpServer::Respond respond);

 private:
  io::Pending route(Value request, const web::Segments& path, const std::shared_ptr<Reply>& reply);
  io::Pending run_code(Value request, const Value& identity, const web::Target& target, bool is_file,
                       const std::shared_ptr<Reply>& reply);
  const CorsPolicy* cors_for(const web::Segments& path) const;
  Value identify(const Value& request) const;

  Shared shared_;
  runtime::Platform& platform_;
  web::Site site_;
  std::size_t index_;
  std::vector<CorsPolicy> cors_;
  StaticFiles files_;
  Reply::Server reply_server_;
  // Only with an `auth` declaration.
  std::optional<Login> login_;
};

bool declares_auth(const runtime::Program& program);

}  // namespace nexa::serve
