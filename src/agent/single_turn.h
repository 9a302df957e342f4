#pragma once

#include <string>

#include "agent/history.h"
#include "run/task.h"

// The entry of a run that is one turn of one agent, as `nexa agent` and `nexa continue` start it.
namespace nexa::agent {

struct SingleTurn {
  std::string agent;
  std::string task;
  // A list of the conversation's earlier messages.
  Value messages;
  // A map of properties that replace the agent's own.
  Value overrides;
};

// An attachment: the conversation as it stood when the turn ended, in whatever way.
struct Transcript {
  History history;
};

// Gives the text of the answer.
vm::Routine<Value> take_single_turn(run::Task& task, SingleTurn turn);

}  // namespace nexa::agent
