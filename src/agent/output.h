#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "providers/provider.h"
#include "vm/type.h"

namespace nexa::agent {

// What an agent's answer must be. As it starts, any text will do.
struct OutputRule {
  std::optional<providers::OutputFormat> format;
  // For the system message.
  std::string instruction;
  // The protocol's name, if there is one.
  std::string protocol;
  // Gives the answer's value, or raises a ValidationError that says what is wrong.
  std::function<Value(std::string_view reply)> read = [](std::string_view reply) { return Value{reply}; };
  // Null, or a function of that value which gives null, or else what is wrong with it. It may take effects.
  Value review;
};

OutputRule protocol_output(std::string_view agent, const vm::Type& protocol);
// For `output_schema: {"rows": [{"name": "string"}]}`. Raises a ValueError if the shape is malformed.
OutputRule shaped_output(std::string_view agent, const Value& shape);
OutputRule json_output();
// An object that fits a JSON Schema.
OutputRule schema_output(std::string_view agent, const Value& schema);
// One bare value of any type.
OutputRule value_output(vm::Type type);

// The reply without a leading `<think>` block, or a Markdown fence around all the rest.
std::string_view unwrap_reply(std::string_view reply);

// A few of a schema's complaints, on one line.
std::string summarise(std::vector<std::string> problems);

}  // namespace nexa::agent
