#pragma once

#include <string_view>

#include "open/source/program.h"

// What a model is asked. None of these functions is given a check, so no expected value can reach one.
namespace nexa::open {

// The kind of implementation that a model must give for the goal.
std::string_view kind_wanted_for(const Goal& goal);

Value implementation_request(const Goal& goal, const Value& inputs, std::string_view feedback);
Value review_request(const Goal& goal, std::string_view rule, const Value& inputs,
                     const Implementation& implementation, const Value& output);

}  // namespace nexa::open
