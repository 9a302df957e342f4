#include "vm/machine/callable.h"

#include <algorithm>

#include "support/invariant.h"
#include "value/display.h"
#include "value/operators.h"
#include "vm/instance.h"
#include "vm/intrinsics.h"
#include "vm/machine/metering.h"

namespace nexa::vm {
namespace {

class NativeFunction final : public Function {
 public:
  using Body = std::function<Routine<Value>(Fiber&, std::vector<Value> arguments, Value named)>;

  NativeFunction(std::string name, Body body)
      : Function{nullptr}, name_{std::move(name)}, body_{std::move(body)} {}

  std::string_view name() const override { return name_; }
  const Body& body() const { return body_; }

 private:
  std::string name_;
  Body body_;
};

Value make_native(std::string_view name, NativeFunction::Body body) {
  return Value::adopt(Tag::Function, new NativeFunction{std::string{name}, std::move(body)});
}

// A native function whose arguments are bound like those of a function of the program.
Value make_bound_native(FunctionInfo info, std::function<Value(std::span<Value>)> body) {
  const std::string name = info.name;
  return make_native(name, [info = std::move(info), body = std::move(body)](
                               Fiber& /*fiber*/, std::vector<Value> arguments, const Value& named) {
    bind_arguments(info, arguments, named);
    return ready(body(arguments));
  });
}

Value or_null(Value& argument) {
  return argument.is_unset() ? Value{} : std::move(argument);
}

bool is_tool(const Value& value) {
  return value.is(Tag::Handle) && value.as_handle().type_name() == "tool";
}

}  // namespace

const FunctionInfo* function_info(const Value& value) {
  const Chunk* chunk = chunk_of(value);
  return chunk == nullptr ? nullptr : &chunk->info;
}

bool is_callable(const Value& value) {
  return value.is(Tag::Function) || is_tool(value) || is_foreign(value);
}

Value make_closure(const Chunk& chunk, std::vector<Value> captured) {
  return Value::adopt(Tag::Function, new Closure{chunk, std::move(captured)});
}

Value make_function(std::string name, std::function<Routine<Value>(Fiber&, std::vector<Value>)> body) {
  const std::string shown = name;
  return make_native(shown, [name = std::move(name), body = std::move(body)](
                                Fiber& fiber, std::vector<Value> arguments, const Value& named) {
    if (is_true(named)) raise(kinds::type, "`{}` takes no named arguments", name);
    return body(fiber, std::move(arguments));
  });
}

Value make_builtin_function(const Signature& signature) {
  return make_native(signature.name(), [&signature](Fiber& fiber, std::vector<Value> arguments, Value named) {
    return call_builtin(fiber, signature, std::move(arguments), std::move(named));
  });
}

Value make_record_constructor(const RecordLayout& layout) {
  return make_bound_native(layout.info,
                           [&layout](std::span<Value> fields) { return build_record(layout, fields); });
}

Value make_error_constructor(const ErrorKind& kind) {
  FunctionInfo info{.name = std::string{kind.name}};
  info.parameters = {{.name = "message", .has_default = true}, {.name = "cause", .has_default = true}};
  return make_bound_native(std::move(info), [&kind](std::span<Value> arguments) {
    Value error = make_error(kind, arguments[0].is_unset() ? "" : display(arguments[0]));
    Value cause = or_null(arguments[1]);
    if (cause.is(Tag::Error)) {
      error.as_error().cause = std::move(cause);
    } else if (!cause.is_null()) {
      raise(kinds::type, "the cause of an error must be an error, not {}", type_name(cause));
    }
    return error;
  });
}

Value make_box_constructor(Tag tag) {
  FunctionInfo info{.name = tag == Tag::Ok ? "Ok" : tag == Tag::Err ? "Err" : "Some"};
  info.parameters = {{.name = "value", .has_default = true}};
  return make_bound_native(
      std::move(info), [tag](std::span<Value> arguments) { return make_box(tag, or_null(arguments[0])); });
}

Value make_constant_function(Value value) {
  return make_bound_native({.name = "lambda"},
                           [value = std::move(value)](std::span<Value>) { return value; });
}

Value build_record(const RecordLayout& layout, std::span<Value> fields) {
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (fields[index].is_unset()) {
      fields[index] = Value{};
    } else if (!is_among(fields[index], layout.checks[index].sure)) {
      enforce(layout.checks[index], fields[index]);
    }
  }
  return make_record(layout.type, fields);
}

void enforce(const TypeCheck& check, const Value& value) {
  if (!fits(value, *check.type)) raise(make_error(kinds::type_violation, describe_violation(check, value)));
}

std::string describe_violation(const TypeCheck& check, const Value& value) {
  return fmt::format("{} should be {}, but is {}", check.subject, describe(*check.type), abbreviate(value));
}

Routine<Value> ready(Value value) {
  co_return value;
}

Routine<Value> call_native(Fiber& fiber, Value callee, std::vector<Value> arguments, Value named) {
  if (callee.is(Tag::Function)) {
    const auto& native = static_cast<const NativeFunction&>(as_function(callee));
    return native.body()(fiber, std::move(arguments), std::move(named));
  }
  Value list = make_list(std::move(arguments));
  if (is_tool(callee)) return call_intrinsic(fiber, intrinsics::call_tool, {callee, list, named});
  if (!is_foreign(callee)) raise(kinds::type, "a value of type {} cannot be called", type_name(callee));
  return call_intrinsic(fiber, intrinsics::python_method, {std::move(callee), "__call__", list, named});
}

bool has_intrinsic(const Fiber& fiber, std::string_view name) {
  return fiber.instance().program().library.function(name) != nullptr;
}

Routine<Value> call_intrinsic(Fiber& fiber, std::string_view name, std::vector<Value> arguments) {
  const Program& program = fiber.instance().program();
  const Builtin* builtin = program.library.function(name);
  invariant(builtin != nullptr, "a layer that makes a kind of value supplies its intrinsics");
  return call_builtin(fiber, program.signature_of(*builtin), std::move(arguments), {});
}

bool belongs_to_python(const Signature& signature, std::span<const Value> arguments) {
  return signature.has_python_twin() && std::ranges::any_of(arguments, is_foreign);
}

Routine<Value> call_builtin(Fiber& fiber, const Signature& signature, std::vector<Value> arguments,
                            Value named) {
  if (belongs_to_python(signature, arguments)) {
    std::vector<Value> forwarded{signature.name(), make_list(std::move(arguments)), named};
    co_return co_await call_intrinsic(fiber, intrinsics::python_call, std::move(forwarded));
  }
  const std::size_t count = arguments.size();
  arguments.resize(std::max(count, signature.size()));
  signature.bind(arguments.data(), count, named);
  const Arguments bound{arguments.data(), signature.size()};
  meter_call(signature.builtin(), bound);
  if (const auto* plain = std::get_if<PlainFunction>(&signature.builtin().code)) co_return (*plain)(bound);
  if (const auto* fallible = std::get_if<FallibleFunction>(&signature.builtin().code))
    co_return (*fallible)(bound).unwrap();
  const ResumableFunction resumable = std::get<ResumableFunction>(signature.builtin().code);
  co_return co_await resumable(fiber, bound);
}

}  // namespace nexa::vm
