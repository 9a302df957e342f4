#include "serve/mcp_service.h"

#include "mcp/messages.h"
#include "value/display.h"
#include "value/operators.h"

namespace nexa::serve {
namespace {

using mcp::ErrorCode;
using mcp::MessageKind;

constexpr std::size_t max_calls = 1000;

Value capabilities() {
  return make_map({{"tools", make_map()}});
}

Value supported_versions() {
  Value versions = make_list({mcp::sessionless_version});
  for (const std::string_view version : mcp::session_versions) versions.own_items().emplace_back(version);
  return versions;
}

// In the form of the request's era.
Value response_to(const Value& request, Value result) {
  const std::string_view method = member_text(request, "method");
  if (!mcp::version_in_envelope(request).is_null() || method == "server/discover") {
    Map& fields = result.own_map();
    fields.set("resultType", "complete");
    if (method == "tools/list" || method == "server/discover") {
      fields.set("ttlMs", 0);
      fields.set("cacheScope", "private");
    }
  }
  return mcp::make_response(member(request, "id"), result);
}

}  // namespace

void McpService::handle(const Value& message, const std::string& client, const Respond& respond) {
  const MessageKind kind = mcp::kind_of(message);
  const std::string_view method = member_text(message, "method");
  const Value id = member(message, "id");
  if (kind == MessageKind::Malformed) {
    return respond(mcp::make_error_response(id.is(Tag::String) || id.is_integer() ? id : Value{},
                                            ErrorCode::InvalidRequest, "expected one JSON-RPC message"));
  }
  if (kind != MessageKind::Request) {
    if (method == "notifications/cancelled") cancel(client, member(member(message, "params"), "requestId"));
    return respond({});
  }

  if (const Value version = mcp::version_in_envelope(message);
      !version.is_null() && !equal(version, mcp::sessionless_version)) {
    return respond(
        mcp::make_error_response(id, ErrorCode::UnsupportedVersion, "unsupported protocol version",
                                 make_map({{"supported", supported_versions()}, {"requested", version}})));
  }
  if (method == "tools/call") return call_tool(message, client, respond);
  if (const Value result = result_for(message); !result.is_null())
    return respond(response_to(message, result));
  respond(mcp::make_error_response(id, ErrorCode::UnknownMethod, "there is no method " + abbreviate(method)));
}

Value McpService::result_for(const Value& request) const {
  const std::string_view method = member_text(request, "method");
  if (method == "ping") return make_map();
  if (method == "tools/list") return list_tools();
  if (method == "server/discover") {
    return make_map({{"supportedVersions", supported_versions()},
                     {"capabilities", capabilities()},
                     {"_meta", make_map({{"io.modelcontextprotocol/serverInfo", mcp::own_identity()}})}});
  }
  if (method != "initialize") return {};
  const Value parameters = member(request, "params");
  const std::string_view wanted = member_text(parameters, "protocolVersion");
  return make_map(
      {{"protocolVersion", mcp::is_session_version(wanted) ? wanted : mcp::session_versions.front()},
       {"capabilities", capabilities()},
       {"serverInfo", mcp::own_identity()}});
}

Value McpService::list_tools() const {
  std::vector<Value> tools;
  for (const FlowTools::Flow& flow : tools_.flows()) {
    const providers::ToolDefinition& tool = flow.tool.definition;
    tools.push_back(
        make_map({{"name", tool.name}, {"description", tool.description}, {"inputSchema", tool.parameters}}));
  }
  return make_map({{"tools", make_list(std::move(tools))}});
}

void McpService::call_tool(const Value& request, const std::string& client, const Respond& respond) {
  const Value id = member(request, "id");
  const Value name = member(member(request, "params"), "name");
  const FlowTools::Flow* flow = name.is(Tag::String) ? tools_.find(name.text()) : nullptr;
  const CallKey key{client, represent(id)};
  if (flow == nullptr) {
    respond(
        mcp::make_error_response(id, ErrorCode::InvalidParameters, "there is no tool " + abbreviate(name)));
  } else if (calls_.contains(key)) {
    respond(mcp::make_error_response(id, ErrorCode::InvalidRequest, "a call with this id is under way"));
  } else if (Value refusal = start_call(key, *flow, request, respond); !refusal.is_null()) {
    respond(response_to(request, std::move(refusal)));
  }
}

Value McpService::start_call(const CallKey& key, const FlowTools::Flow& flow, const Value& request,
                             const Respond& respond) {
  if (is_parking_) return failed_result("The server is stopping, so this call was not started.");
  if (calls_.size() >= max_calls)
    return failed_result(fmt::format("{} calls are under way, so this one was not started.", max_calls));

  const auto done = [this, key, request, respond](const Value& result) {
    const auto ended = calls_.extract(key);
    respond(ended.mapped()->is_cancelled() ? Value{} : response_to(request, result));
  };
  try {
    const Value arguments = member(member(request, "params"), "arguments");
    const Value invocation = invocation_of(flow, arguments.is_null() ? make_map() : arguments);
    try {
      calls_.emplace(key, std::make_unique<FlowCall>(host_, tools_.program(), invocation, done));
    } catch (const runtime::UnfinishedTwin& refusal) {
      return result_for_twin(host_, refusal.twin());
    }
  } catch (const std::runtime_error& failure) {
    return failed_result(failure.what());
  } catch (const Raised& raised) {
    return failed_result(raised.error.as_error().message);
  }
  return {};
}

void McpService::cancel(const std::string& client, const Value& request_id) {
  const auto found = calls_.find({client, represent(request_id)});
  if (found != calls_.end()) found->second->cancel();
}

void McpService::park() {
  is_parking_ = true;
  for (const auto& [key, call] : calls_) call->park();
}

}  // namespace nexa::serve
