#pragma once

#include <string>
#include <vector>

#include "value/objects.h"
#include "vm/type.h"

// Between a program's types and the JSON that models write.
namespace nexa::agent {

struct Property {
  std::string name;
  // Null if anything fits.
  const vm::Type* type = nullptr;
  bool is_required = true;
};

// Whether leaving the value out means null.
bool is_optional(const vm::Type* type);

// The JSON Schema of an object. Raises a TypeError for a type that JSON cannot give, such as a struct.
Value object_schema(const std::vector<Property>& properties);

// Makes parsed JSON fit the type where that loses nothing: `"42"` for an int, `"yes"` for a bool. A protocol
// gets its fields alone, in their order. Raises a ValidationError that names the place.
Value conform(const Value& value, const vm::Type& type);

}  // namespace nexa::agent
