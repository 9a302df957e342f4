#include "vm/fiber.h"

#include "value/display.h"
#include "value/operators.h"
#include "vm/instance.h"
#include "vm/intrinsics.h"
#include "vm/machine/machine.h"

namespace nexa::vm {

Fiber::Fiber(Instance& instance, Host& host)
    : instance_{instance}, host_{host}, machine_{std::make_unique<Machine>(*this, instance)} {}

Fiber::~Fiber() = default;

void Fiber::start(Routine<Value> root) {
  machine_->start(std::move(root));
}

Pause Fiber::run(std::int64_t& turns) {
  return machine_->run(turns);
}

const Completion& Fiber::completion() const {
  return machine_->completion();
}

void Fiber::interrupt(Value stop) {
  machine_->interrupt(std::move(stop));
}

std::optional<Value> Fiber::take_interruption() {
  return machine_->take_interruption();
}

Routine<Value> Fiber::call(Value callee, std::vector<Value> arguments, Value named) {
  if (chunk_of(callee) == nullptr) {
    co_return co_await call_native(*this, callee, std::move(arguments), std::move(named));
  }
  const Machine::Suspension returned = machine_->call_closure(callee, std::move(arguments), named);
  // The callee has the only hold on its arguments, so that it can change them without a copy.
  named = Value{};
  co_await returned;
  co_return std::move(machine_->completion()).unwrap();
}

Routine<Completion> Fiber::try_call(Value callee, std::vector<Value> arguments, Value named) {
  return capture(call(std::move(callee), std::move(arguments), std::move(named)));
}

Routine<Value> Fiber::call_method(Value receiver, std::string_view name, std::vector<Value> arguments,
                                  Value named) {
  const Program& program = instance_.program();
  const Builtin* method = program.library.method(type_name(receiver), name);
  if (method == nullptr) raise(kinds::attribute, "{} has no method `{}`", type_name(receiver), name);
  arguments.insert(arguments.begin(), std::move(receiver));
  return call_builtin(*this, program.signature_of(*method), std::move(arguments), std::move(named));
}

Routine<> Fiber::park() {
  co_await machine_->park();
}

Location Fiber::location() const {
  return machine_->location();
}

bool Fiber::is_cleaning_up() const {
  return machine_->is_cleaning_up();
}

Value& Fiber::flow_state() {
  return machine_->flow_state();
}

Routine<std::string> display_text(Fiber& fiber, Value value) {
  if (!is_foreign(value)) co_return display(value);
  std::vector<Value> arguments{"str", make_list({value})};
  co_return display(co_await call_intrinsic(fiber, intrinsics::python_operation, std::move(arguments)));
}

}  // namespace nexa::vm
