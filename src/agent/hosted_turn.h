#pragma once

#include <cstddef>
#include <optional>

#include "agent/call.h"

// The entry of a run that is one turn of an agent which the host defines.
namespace nexa::agent {

// An attachment, through which the host sets the turn up and follows it.
class HostedTurn {
 public:
  // The run's first observation, so a resumed run ignores what is set here, and has what it recorded:
  //
  //   name, properties   as a program would declare them
  //   tools              descriptions, as in host.h; or `{name}` for a standard tool
  //   schema             null, or the JSON Schema of the answer, which the host then checks
  //   requires, ensures  whether the host has such contracts
  //   provider           as in Host
  //   artifacts          `{folder, threshold}`
  //   arguments          the turn's input
  //   is_under_way       whether `state` holds part of this turn, and not only earlier ones
  //   state              `{messages, model_calls, tool_calls, tool_journal, events, ...}`, as in a RunState
  Value setup;
  // Whether to print the text of replies as it arrives.
  bool shows_text = false;
  // How many of each the host has had.
  std::size_t messages_told = 0;
  std::size_t events_told = 0;

  // Gives the validated answer.
  vm::Routine<Value> take(run::Task& task);
  // `{system, model, provider, output, messages, events}`, with only what is new. Null if nothing is.
  Value take_news();

 private:
  // It outlives the task, so that the last news can be taken however the run ends.
  std::optional<AgentCall> call_;
  DefinitionPointer definition_;
  std::string provider_;
  providers::MessagePointer system_told_;
  bool has_told_output_ = false;
};

}  // namespace nexa::agent
