#include "serve/flow_tools.h"

#include <algorithm>

#include "agent/declared_tool.h"
#include "agent/output.h"
#include "runtime/invocation.h"
#include "support/text.h"
#include "syntax/comments.h"

namespace nexa::serve {
namespace {

// Without defaults, which may be a secret.
std::string signature_of(const SourceSet& sources, const ast::Function& flow) {
  const auto annotation = [&](const ast::Type* type) {
    return type == nullptr ? "" : fmt::format(": {}", sources.text(type->span));
  };
  std::vector<std::string> parameters;
  for (const ast::Parameter& parameter : flow.parameters)
    parameters.push_back(std::string{parameter.name.text} + annotation(parameter.type));
  return fmt::format("flow {}({}){}", flow.name.text, join(parameters, ", "), annotation(flow.return_type));
}

}  // namespace

FlowTools::FlowTools(std::shared_ptr<const runtime::Program> program) : program_{std::move(program)} {
  const CheckedProgram& checked = program_->checked();
  const vm::Instance instance{program_->bytecode()};
  for (const FunctionInfo& function : checked.functions) {
    const ast::Function& flow = *function.syntax;
    if (flow.kind != ast::FunctionKind::Flow || function.agent || flow.name.text.starts_with('_')) continue;
    const Value declared = instance.declared(flow.name.text).value_or(Value{});
    if (vm::function_info(declared) == nullptr) continue;

    agent::Tool tool = agent::tool_of_function(declared);
    if (!tool.obstacle.empty()) {
      omissions_.push_back(fmt::format("the flow `{}` is not served: {}", flow.name.text, tool.obstacle));
      continue;
    }
    const std::string comment = comment_above(checked.sources, flow.span);
    tool.definition.name = flow.name.text;
    tool.definition.description = comment.empty() ? signature_of(checked.sources, flow) : comment;
    const Schema schema{tool.definition.parameters};
    flows_.push_back({std::move(tool), schema});
  }
  if (flows_.empty())
    runtime::refuse("the program has no flow to serve{}{}", omissions_.empty() ? "" : "; ",
                    join(omissions_, "; "));
}

const FlowTools::Flow* FlowTools::find(std::string_view name) const {
  const auto found = std::ranges::find_if(flows_, [&](const Flow& flow) { return flow.tool.name() == name; });
  return found == flows_.end() ? nullptr : &*found;
}

Value invocation_of(const FlowTools::Flow& flow, const Value& arguments) {
  std::string problem;
  try {
    problem = agent::summarise(flow.schema.problems(arguments));
    if (problem.empty())
      return runtime::invoke_flow(flow.tool.name(), agent::adapt_arguments(flow.tool, arguments));
  } catch (const Raised& raised) {
    problem = raised.error.as_error().message;
  }
  runtime::refuse("invalid arguments for `{}`: {}", flow.tool.name(), problem);
}

}  // namespace nexa::serve
