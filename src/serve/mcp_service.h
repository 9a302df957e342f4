#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "serve/flow_call.h"
#include "serve/flow_tools.h"

namespace nexa::serve {

// Answers MCP messages of either era, whatever carries them. Each `tools/call` is a run of its own.
class McpService {
 public:
  // Gets null if no response is due, as for a notification or a cancelled call.
  using Respond = std::function<void(const Value& response)>;

  McpService(Host host, FlowTools tools) : host_{std::move(host)}, tools_{std::move(tools)} {}

  // A request's id means something only together with its `client`. Calls `respond` once, perhaps at once.
  void handle(const Value& message, const std::string& client, const Respond& respond);
  // Does nothing unless that call is under way.
  void cancel(const std::string& client, const Value& request_id);

  // Leaves the runs interrupted, once their writes in flight have finished, and starts no more.
  void park();
  bool has_parked() const { return is_parking_ && calls_.empty(); }

 private:
  // The client, and the request's id as JSON.
  using CallKey = std::pair<std::string, std::string>;

  // Null for a method that is unknown.
  Value result_for(const Value& request) const;
  Value list_tools() const;
  void call_tool(const Value& request, const std::string& client, const Respond& respond);
  // Null if the run has started, and otherwise the result that says why not.
  Value start_call(const CallKey& key, const FlowTools::Flow& flow, const Value& request,
                   const Respond& respond);

  Host host_;
  FlowTools tools_;
  std::map<CallKey, std::unique_ptr<FlowCall>> calls_;
  bool is_parking_ = false;
};

}  // namespace nexa::serve
