#include "runtime/host_tools.h"

#include "agent/host.h"
#include "value/json.h"

namespace nexa::runtime {
namespace {

Value describe(const HostTool& tool) {
  const std::string_view effect = tool.effect == EffectClass::Write        ? "write"
                                  : tool.effect == EffectClass::KeyedWrite ? "idempotent"
                                                                           : "read";
  return make_map({{"name", tool.name},
                   {"description", tool.description},
                   {"parameters", parse_json(tool.parameters)},
                   {"effect", effect},
                   {"approval", tool.requires_approval},
                   {"reconciles", tool.reconcile != nullptr},
                   {"settle", tool.settle_seconds ? Value{*tool.settle_seconds} : Value{}}});
}

}  // namespace

HostTool::Function immediate(std::function<Value(const Value& arguments)> function) {
  return
      [function = std::move(function)](const Value& arguments, std::string_view, const run::Settle& settle) {
        settle(run::Succeeded{function(arguments)});
        return io::Pending{};
      };
}

void HostTools::add(HostTool tool) {
  if (!tool.body) refuse("the host tool `{}` has no body", tool.name);
  if (!try_parse_json(tool.parameters))
    refuse("the parameters of the host tool `{}` are not JSON", tool.name);
  const std::string name = tool.name;
  if (!tools_.emplace(name, std::move(tool)).second) refuse("there are two host tools named `{}`", name);
}

Value HostTools::lend_to(Value invocation) const {
  std::vector<Value> descriptions;
  descriptions.reserve(tools_.size());
  for (const auto& [name, tool] : tools_) descriptions.push_back(describe(tool));
  invocation.own_map().set("host", host_);
  invocation.own_map().set("tools", make_list(std::move(descriptions)));
  return invocation;
}

void HostTools::serve(Execution& execution) const {
  if (execution.run() == nullptr) return;
  execution.run()->attachments().get<agent::Host>().perform = [this](const agent::HostCall& call,
                                                                     run::Settle settle) {
    const auto found = tools_.find(call.name);
    const auto function = call.purpose == "tool" ? &HostTool::body : &HostTool::reconcile;
    if (found == tools_.end() || !(found->second.*function))
      raise(kinds::tool, "{} no longer has the {} function of `{}`", host_, call.purpose, call.name);
    return (found->second.*function)(call.arguments, call.key, std::move(settle));
  };
}

}  // namespace nexa::runtime
