#include "python/builtins.h"

#include <algorithm>
#include <array>

#include "catalog/python_calls.h"
#include "python/block.h"
#include "python/conversation.h"
#include "value/operators.h"
#include "vm/intrinsics.h"

namespace nexa::python {
namespace {

constexpr Declaration reading{.name = "python.call", .effect = EffectClass::Read};
constexpr Declaration writing{.name = "python.call", .effect = EffectClass::Write};

// `what` is a map that names the thing to call or fetch. `arguments` and `named` are null if there are none.
// `is_read` is told whether they hold Python objects. `source` is left out of the journal, which has it
// among the run's files.
vm::Routine<Value> evaluate(vm::Fiber& fiber, Value what, Value arguments, Value named,
                            std::function<bool(bool has_objects)> is_read, Value source = make_map()) {
  run::Task& task = run::Task::of(fiber);
  Session& session = Session::of(task);
  Request request{.recorded = what};
  for (const auto& [key, value] : source.as_map()) what.own_map().set(key, value);
  const auto add = [&](const char* key, const Value& value) {
    if (value.is_null()) return;
    const Survey survey = session.survey(value);
    request.recorded.own_map().set(key, summarize(task, value, survey));
    std::ranges::copy(survey.objects, std::back_inserter(request.objects));
    what.own_map().set(key, value);
  };
  add("arguments", arguments);
  add("named", named);
  request.declaration = is_read(!request.objects.empty()) ? &reading : &writing;
  request.compose = [&, objects = request.objects] {
    if (const ForeignObject* lost = session.find_lost(objects)) throw_lost(task, *lost);
    return what;
  };

  const Reply reply = co_await converse(task, std::move(request));
  if (reply.is_from_operator) co_return reply.value;
  if (Value error = member(reply.value, "error"); error.is(Tag::Error)) raise(std::move(error));
  co_return member(reply.value, "returned");
}

vm::Routine<Value> block(vm::Fiber& fiber, vm::Arguments arguments) {
  return run_block(run::Task::of(fiber), std::string{arguments[0].text()}, arguments[1], arguments[2]);
}

vm::Routine<Value> call(vm::Fiber& fiber, vm::Arguments arguments) {
  return evaluate(
      fiber, make_map({{"name", arguments[0]}}), arguments[1], arguments[2],
      [name = arguments[0]](bool has_objects) { return python_call_only_reads(name.text(), has_objects); });
}

vm::Routine<Value> value(vm::Fiber& fiber, vm::Arguments arguments) {
  return evaluate(fiber, make_map({{"name", arguments[0]}}), {}, {}, [](bool) { return true; });
}

vm::Routine<Value> method(vm::Fiber& fiber, vm::Arguments arguments) {
  Value operands = make_list({arguments[0]});
  add_to(operands, arguments[2]);
  return evaluate(fiber, make_map({{"method", arguments[1]}}), std::move(operands), arguments[3],
                  [](bool has_objects) { return !has_objects; });
}

vm::Routine<Value> operation(vm::Fiber& fiber, vm::Arguments arguments) {
  const std::string_view name = arguments[0].text();
  const bool is_read = name != "setitem" && name != "setattr" && name != "list";
  return evaluate(fiber, make_map({{"operation", arguments[0]}}), arguments[1], {},
                  [is_read](bool) { return is_read; });
}

vm::Routine<Value> tool_signature(vm::Fiber& fiber, vm::Arguments arguments) {
  return evaluate(
      fiber, make_map({{"signature", arguments[0]}}), {}, {}, [](bool) { return true; }, arguments[1]);
}

vm::Routine<Value> tool(vm::Fiber& fiber, vm::Arguments arguments) {
  return evaluate(
      fiber, make_map({{"tool", arguments[0]}}), {}, arguments[2], [](bool) { return false; }, arguments[1]);
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::python_signature, "name: str, code: dict", "Describes a Python tool.",
                 EffectClass::Read},
                tool_signature},
    vm::Builtin{{vm::intrinsics::python_tool, "name: str, code: dict, named: dict", "Calls a Python tool.",
                 EffectClass::Write},
                tool},
    vm::Builtin{{vm::intrinsics::python_block, "code: str, variables: dict, declarations: dict",
                 "Runs a `python!` block.", EffectClass::Write},
                block},
    vm::Builtin{{vm::intrinsics::python_call, "name: str, arguments: list, named", "Calls a Python function.",
                 EffectClass::Write},
                call},
    vm::Builtin{{vm::intrinsics::python_value, "name: str", "Fetches a Python value.", EffectClass::Read},
                value},
    vm::Builtin{{vm::intrinsics::python_method, "receiver, name: str, arguments: list, named",
                 "Calls a Python method.", EffectClass::Write},
                method},
    vm::Builtin{{vm::intrinsics::python_operation, "operation: str, operands: list",
                 "Applies an operator to a Python object.", EffectClass::Write},
                operation}};

}  // namespace

vm::Builtins python_builtins() {
  return builtins;
}

}  // namespace nexa::python
