#include "agent/python_tool.h"

#include "value/display.h"
#include "vm/instance.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

vm::Routine<Value> call_intrinsic(run::Task& task, std::string_view name, std::vector<Value> arguments) {
  return task.fiber().call(task.fiber().instance().builtin_function(name), std::move(arguments));
}

}  // namespace

vm::Routine<Tool> tool_of_python(run::Task& task, std::string name, Value python) {
  Tool tool;
  const Value code = python.is(Tag::String) ? make_map({{"file", Value{}}, {"source", python}}) : python;
  if (!member(code, "source").is(Tag::String) || (python.is(Tag::String) && python.text().ends_with(".py"))) {
    tool.obstacle = "`python` must be a function's body, or the path of a .py file as a plain string literal";
    co_return tool;
  }

  vm::Routine<Value> reading = call_intrinsic(task, vm::intrinsics::python_signature, {name, code});
  const vm::Completion signature = co_await vm::capture(std::move(reading));
  if (signature.stopped()) raise(signature.value);
  if (signature.failed) {
    tool.obstacle = signature.value.as_error().message;
    co_return tool;
  }

  tool.definition.description = member_text(signature.value, "description");
  tool.definition.parameters = member(signature.value, "parameters");
  const Value properties = member(tool.definition.parameters, "properties");
  for (const auto& item : properties.as_map()) tool.parameter_names.push_back(display(item.key));
  tool.body = [name, code](run::Task& caller, const run::ToolCall& call) {
    return call_intrinsic(caller, vm::intrinsics::python_tool, {name, code, call.arguments});
  };
  co_return tool;
}

}  // namespace nexa::agent
