#pragma once

#include <string>

#include "run/task.h"
#include "web/site.h"

// Calls the program's code for a request.
namespace nexa::web {

// Gives a response. The route's handler is a function, an agent or a chain.
vm::Routine<Value> call_handler(run::Task& task, const Rule& route, Value request);

// Gives a response to stop with; or null to go on, with the request perhaps changed.
vm::Routine<Value> run_middleware(run::Task& task, const Rule& rule, Value& request);

// What the handler is for, in words for a model.
vm::Routine<std::string> describe_handler(run::Task& task, const Rule& route);

}  // namespace nexa::web
