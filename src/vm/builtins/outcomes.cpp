#include <array>

#include "value/propagation.h"
#include "vm/builtins/shared.h"
#include "vm/builtins/tables.h"
#include "vm/fiber.h"
#include "vm/function.h"

namespace nexa::vm::builtins {
namespace {

bool holds_value(const Value& outcome) {
  return outcome.is(Tag::Ok) || outcome.is(Tag::Some);
}

// A function that takes no parameters is not given the payload.
Routine<Value> call_on_failure(Fiber& fiber, const Value& function, const Value& failure) {
  const FunctionInfo* info = function_info(function);
  const bool takes_payload = info != nullptr ? !info->parameters.empty() : failure.is(Tag::Err);
  if (!takes_payload) return fiber.call(function);
  return call_with(fiber, function, failure.is(Tag::Err) ? failure.unboxed() : Value{});
}

template <Tag Wanted>
Value make(Arguments arguments) {
  return make_box(Wanted, std::move(arguments[0]));
}

Value make_none(Arguments /*arguments*/) {
  return Value::none();
}

template <Tag Wanted>
Value is(Arguments arguments) {
  return arguments[0].is(Wanted);
}

Value unwrap(Arguments arguments) {
  if (!holds_value(arguments[0]))
    raise(propagated_error(arguments[0].is(Tag::Err) ? arguments[0].unboxed() : Value{}));
  return arguments[0].unboxed();
}

Value unwrap_or(Arguments arguments) {
  return holds_value(arguments[0]) ? arguments[0].unboxed() : arguments[1];
}

Routine<Value> unwrap_or_else(Fiber& fiber, Arguments arguments) {
  if (holds_value(arguments[0])) co_return arguments[0].unboxed();
  co_return co_await call_on_failure(fiber, arguments[1], arguments[0]);
}

template <Tag Changed>
Routine<Value> map(Fiber& fiber, Arguments arguments) {
  if (!arguments[0].is(Changed)) co_return arguments[0];
  Value content = co_await call_with(fiber, arguments[1], arguments[0].unboxed());
  co_return make_box(Changed, std::move(content));
}

Routine<Value> and_then(Fiber& fiber, Arguments arguments) {
  if (!holds_value(arguments[0])) co_return arguments[0];
  co_return co_await call_with(fiber, arguments[1], arguments[0].unboxed());
}

Routine<Value> or_else(Fiber& fiber, Arguments arguments) {
  if (holds_value(arguments[0])) co_return arguments[0];
  co_return co_await call_on_failure(fiber, arguments[1], arguments[0]);
}

Value to_result(Arguments arguments) {
  if (arguments[0].is(Tag::Some)) return make_box(Tag::Ok, arguments[0].unboxed());
  return arguments[0].is(Tag::None) ? make_box(Tag::Err, arguments[1]) : arguments[0];
}

constexpr std::array functions{
    Builtin{{"NexaResult.ok", "value = null", "The same as `Ok(value)`."}, make<Tag::Ok>},
    Builtin{{"NexaResult.err", "error", "The same as `Err(error)`."}, make<Tag::Err>},
    Builtin{{"NexaOption.some", "value", "The same as `Some(value)`."}, make<Tag::Some>},
    Builtin{{"NexaOption.none", "", "The same as `None`."}, make_none},
};

constexpr std::array methods{
    Builtin{{"Result.is_ok", "self", "Whether it is `Ok`."}, is<Tag::Ok>},
    Builtin{{"Result.is_err", "self", "Whether it is `Err`."}, is<Tag::Err>},
    Builtin{{"Result.unwrap", "self", "The value of `Ok`. An `Err` raises, as with `?`."}, unwrap},
    Builtin{{"Result.unwrap_or", "self, default", "The value of `Ok`, or the default."}, unwrap_or},
    Builtin{{"Result.unwrap_or_else", "self, function",
             "The value of `Ok`, or the function's result for the error."},
            unwrap_or_else},
    Builtin{{"Result.map", "self, function", "Applies the function inside `Ok`."}, map<Tag::Ok>},
    Builtin{{"Result.map_err", "self, function", "Applies the function inside `Err`."}, map<Tag::Err>},
    Builtin{{"Result.and_then", "self, function", "The function's result for the value of `Ok`."}, and_then},
    Builtin{{"Result.or_else", "self, function", "The function's result for the error of `Err`."}, or_else},
    Builtin{{"Result.to_result", "self, error = null", "The result itself."}, to_result},
    Builtin{{"Option.is_some", "self", "Whether it is `Some`."}, is<Tag::Some>},
    Builtin{{"Option.is_none", "self", "Whether it is `None`."}, is<Tag::None>},
    Builtin{{"Option.unwrap", "self", "The value of `Some`. `None` raises, as with `?`."}, unwrap},
    Builtin{{"Option.unwrap_or", "self, default", "The value of `Some`, or the default."}, unwrap_or},
    Builtin{{"Option.unwrap_or_else", "self, function", "The value of `Some`, or the function's result."},
            unwrap_or_else},
    Builtin{{"Option.map", "self, function", "Applies the function inside `Some`."}, map<Tag::Some>},
    Builtin{{"Option.and_then", "self, function", "The function's result for the value of `Some`."},
            and_then},
    Builtin{{"Option.or_else", "self, function", "The function's result, if it is `None`."}, or_else},
    Builtin{{"Option.to_result", "self, error = null", "`Ok` of the value of `Some`, or `Err` of the error."},
            to_result},
};

}  // namespace

Builtins outcome_functions() {
  return functions;
}

Builtins outcome_methods() {
  return methods;
}

}  // namespace nexa::vm::builtins
