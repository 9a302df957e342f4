#pragma once

#include "agent/model_request.h"
#include "run/trace.h"

// Agent calls and model requests as spans, by OpenTelemetry's conventions for GenAI. Only for a traced run.
namespace nexa::agent {

vm::Routine<Value> trace_agent_call(run::Task& task, DefinitionPointer definition, std::string model,
                                    vm::Routine<Value> call);
// `exchange` gives a reply's record.
vm::Routine<Value> trace_request(run::Task& task, const ModelRequest& request, vm::Routine<Value> exchange);

}  // namespace nexa::agent
