#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "agent/tool.h"
#include "run/effect.h"

// The program that embeds the runtime is its host, and may lend a run tools and a model.
//
// The run stores a description of each tool, so that it can be replayed without the host:
//
//   {name, description, parameters: JSON Schema, effect: "read" | "idempotent" | "write",
//    approval: true | false | "ask", reconciles: bool, settle: SECONDS, sandbox: bool}
//
// All but the name and the parameters may be left out.
namespace nexa::agent {

// Something that a run wants of its host. Each is an effect, so it is asked only live.
struct HostCall {
  // For a tool: `tool`, `approval` or `reconcile`. For a hosted turn: `model`, `output`, `requires` or
  // `ensures`.
  std::string_view purpose;
  // Of the tool or the agent.
  std::string_view name;
  // A map.
  Value arguments;
  // The same on each attempt of this call.
  std::string_view key;
};

// An attachment. Set `perform` before the run starts.
struct Host {
  // As Effect::start. The call's views last only until it returns.
  std::function<io::Pending(const HostCall&, run::Settle)> perform;
  // Null, or the descriptions of the tools that it lends to the program.
  Value tools;
  // If not empty, the host answers every model request, under this name.
  std::string provider;
};

// What the host says to that. It is a write for the purpose `tool`, and otherwise a read.
vm::Routine<Value> ask_host(run::Task& task, std::string_view purpose, std::string name, Value arguments);

Tool tool_of_host(const Value& description);
// If the host lends a tool of the same name, that becomes the body. Either side can demand an approval.
void bind_to_host(run::Task& task, Tool& declared);

bool has_host_model(const run::Task& task);
// The host settles with a reply as `providers::to_record` gives it; or fails, with a TimeoutError or a
// ConnectionError if the request is worth making again.
[[nodiscard]] io::Pending ask_host_model(run::Task& task, std::string_view model,
                                         const providers::Request& request,
                                         std::function<void(providers::Answer)> done);
std::string host_cache_key(run::Task& task, std::string_view model, const providers::Request& request);

}  // namespace nexa::agent
