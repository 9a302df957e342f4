#include "stdlib/handlers.h"

#include "run/waits.h"
#include "support/duration.h"
#include "value/display.h"
#include "value/operators.h"
#include "vm/function.h"
#include "vm/instance.h"

namespace nexa::stdlib {
namespace {

bool is_agent(const Value& value) {
  return value.is(Tag::Handle) && type_name(value) == "agent";
}

}  // namespace

Value to_handler(vm::Fiber& fiber, const Value& value) {
  if (value.is(Tag::String)) {
    if (std::optional<Value> declared = fiber.instance().declared(value.text())) return std::move(*declared);
    raise(kinds::name, "there is no flow, function or agent named {}", abbreviate(value));
  }
  if (!vm::is_callable(value) && !is_agent(value)) {
    raise(kinds::type, "expected a function, flow or agent to run, got {}", abbreviate(value));
  }
  return value;
}

vm::Routine<Value> call_handler(run::Task& task, Value handler, std::vector<Value> arguments) {
  if (is_agent(handler))
    co_return co_await task.fiber().call_method(std::move(handler), "run", std::move(arguments));
  co_return co_await task.fiber().call(std::move(handler), std::move(arguments));
}

io::Duration to_delay(const Value& value) {
  if (!value.is_number() && !value.is(Tag::String))
    raise(kinds::type, "expected a duration, got {}", abbreviate(value));
  const std::optional<double> seconds =
      value.is_number() ? to_double(value) / 1000 : parse_seconds(value.text());
  if (!seconds || !(*seconds >= 0)) {
    raise(kinds::value, R"(a duration is milliseconds, or text such as "250ms", "2s", "5m" or "1h", not {})",
          abbreviate(value));
  }
  return run::to_duration(*seconds, "a duration");
}

}  // namespace nexa::stdlib
