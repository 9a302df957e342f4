#pragma once

#include <string>
#include <vector>

#include "agent/agent.h"
#include "agent/input.h"
#include "agent/progress.h"

// How one agent's context reaches another.
namespace nexa::agent {

// Begins a turn as the agent's block says: forgets or inherits, and makes user messages of the contexts that
// it receives. The last of the turn's messages is left in `input.text`, and those before it are given.
// Raises a ValueError.
std::vector<std::string> receive_contexts(run::Task& task, const Definition& agent, Input& input,
                                          Progress& progress);

// Copies the context of a finished turn into the flow's slot that the agent names as its sink.
void share_context(run::Task& task, const DefinitionPointer& agent, const Progress& progress);

}  // namespace nexa::agent
