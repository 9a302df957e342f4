#pragma once

#include <string>

#include "open/resolve/bench.h"

namespace nexa::open {

struct ModelAnswer {
  // Null unless the reply was whole, and JSON.
  Value json;
  // Why not.
  std::string flaw;
};

// Sends one request, whose `response_schema` the reply is to fit, within the budget.
// Throws a Failure with the reason for which the goal is blocked.
vm::Routine<ModelAnswer> ask_model(const Bench& bench, const std::string& goal_name, const Value& request);

}  // namespace nexa::open
