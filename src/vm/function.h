#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/location.h"
#include "value/objects.h"
#include "vm/type.h"

namespace nexa::vm {

// What native code may know of a function that the program wrote. The compiled program owns it.
struct FunctionInfo {
  struct Parameter {
    std::string name;
    // Null without an annotation.
    const Type* type = nullptr;
    // The function evaluates its default itself: leave the argument out of the call.
    bool has_default = false;
    // That default, if it is a literal.
    std::optional<Value> literal_default;
  };

  // `lambda` if it has none.
  std::string name;
  Location location;
  std::vector<Parameter> parameters;
  // Null without an annotation.
  const Type* result_type = nullptr;
  bool is_flow = false;
  // The body of an `@tool fn`. Calling this value runs the body directly, with none of a tool's checks.
  bool is_tool = false;
};

// Null unless the value is a flow, function or lambda that the program wrote.
const FunctionInfo* function_info(const Value& value);

// Whether `Fiber::call` can call it: any function, a tool, or a Python object.
bool is_callable(const Value& value);

}  // namespace nexa::vm
