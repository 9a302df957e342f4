#pragma once

#include <map>
#include <string>
#include <vector>

#include "run/task.h"
#include "runtime/program.h"

// What a run calls. It is stored, as one of these maps:
//
//   {inputs: {NAME: VALUE}}   the entry flows
//   {test: INDEX}
namespace nexa::runtime {

using TextInputs = std::map<std::string, std::string>;

// Text is parsed as JSON for a parameter of `main` whose type takes no string.
// Throws a Refusal for a missing or malformed input.
Value invoke_main(const Program& program, const TextInputs& inputs);
Value invoke_test(std::size_t index);

std::vector<std::string> input_names(const Value& invocation);
run::Task::Body entry_for(const Value& invocation);

}  // namespace nexa::runtime
