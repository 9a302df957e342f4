#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "run/task.h"

// The entry of a run that is a whole conversation with one agent, as `nexa chat` starts it.
namespace nexa::agent {

// A conversation that has been left waits for this signal, so it is suspended and not interrupted.
inline constexpr std::string_view chat_signal = "chat";

// An attachment: where the conversation stands.
struct Chat {
  struct Turn {
    std::string message;
    // The answer or the error. Empty while the turn is under way.
    std::string response;
  };

  // Empty if the run is no conversation.
  std::string agent;
  // Set by whoever runs it. Otherwise the end of the input only leaves the conversation.
  bool ends_with_input = false;
  bool is_left = false;
  std::size_t turn_count = 0;
  std::size_t failure_count = 0;
  // The last few, oldest first.
  std::deque<Turn> recent;
};

// Gives each line of input to the agent, and prints its answers as they arrive.
vm::Routine<Value> hold_chat(run::Task& task, std::string agent_name);

}  // namespace nexa::agent
