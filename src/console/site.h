#pragma once

#include <string>

#include "console/attendant.h"
#include "serve/http_server.h"

namespace nexa::console {

// The console's pages and calls. All lie under one random folder, so that its URL is the only key: a cookie
// would also go to every other server on this machine. HttpServer has checked Host and Origin.
class Site {
 public:
  Site(runtime::Runtime& runtime, Attendant& attendant, std::string store_name);

  // `/TOKEN/`.
  const std::string& root() const { return root_; }
  io::HttpResponse answer(const serve::IncomingRequest& request);

 private:
  io::HttpResponse route(const serve::IncomingRequest& request);
  io::HttpResponse answer_call(std::string_view name, const std::string& body);
  Value call(std::string_view name, const Value& request);
  Value follow_run(const Value& request);

  runtime::Runtime& runtime_;
  Attendant& attendant_;
  std::string store_name_;
  std::string root_;
};

}  // namespace nexa::console
