#include "vm/instance.h"

#include <algorithm>

#include "vm/machine/callable.h"
#include "vm/machine/machine.h"

namespace nexa::vm {
namespace {

// Room after the top level's registers, so that its calls seldom need another segment.
constexpr std::size_t room_for_calls = 64;

Routine<Value> call_entry_flows(Fiber& fiber, Value arguments) {
  Completion last;
  fiber.machine().set_calling_entry(true);
  for (const Value& flow : fiber.instance().program().entry_flows) {
    std::vector<Value> none;
    last = co_await fiber.try_call(flow, std::move(none), arguments);
    if (last.failed) break;
  }
  fiber.machine().set_calling_entry(false);
  co_return std::move(last).unwrap();
}

}  // namespace

Instance::Instance(std::shared_ptr<const Program> program)
    : program_{std::move(program)},
      globals_{std::make_unique<Segment>(program_->top_level->register_count + room_for_calls)} {
  std::fill_n(globals_->values.begin(), program_->top_level->kept_count, Value::unset());
}

Instance::~Instance() = default;

Routine<Value> Instance::run_main(Fiber& fiber, Value inputs) {
  Value arguments = make_map();
  if (inputs.is(Tag::Map)) {
    if (!program_->entry_flows.empty()) {
      for (const FunctionInfo::Parameter& parameter : function_info(program_->entry_flows[0])->parameters) {
        if (auto value = inputs.own_map().erase(parameter.name))
          arguments.own_map().set(parameter.name, *value);
      }
    }
    for (const NamedValue& global : program_->globals) {
      if (const Value* value = inputs.as_map().find(global.name)) globals_->values[global.index] = *value;
    }
  }
  return run_function(fiber, make_function("main", [arguments](Fiber& caller, const std::vector<Value>&) {
                        return call_entry_flows(caller, arguments);
                      }));
}

Routine<Value> Instance::run_test(Fiber& fiber, std::size_t test_index) {
  return run_function(fiber, program_->tests.at(test_index));
}

Routine<Value> Instance::run_function(Fiber& fiber, Value entry) {
  globals_->values[program_->entry_register] = std::move(entry);
  co_await fiber.machine().call_top_level();
  co_return std::move(fiber.machine().completion()).unwrap();
}

const Library& Instance::library() const {
  return program_->library;
}

Value Instance::builtin_function(std::string_view name) const {
  return make_builtin_function(program_->signature_of(*library().function(name)));
}

std::optional<Value> Instance::declared(std::string_view name) const {
  const auto found = std::ranges::find(program_->declarations, name,
                                       [](const NamedValue& declaration) { return declaration.name.text(); });
  if (found == program_->declarations.end()) return std::nullopt;
  if (found->source == NamedValue::Source::Constant) return program_->constants[found->index];
  const Value& created = globals_->values[found->index];
  return created.is_unset() ? std::nullopt : std::optional{created};
}

}  // namespace nexa::vm
