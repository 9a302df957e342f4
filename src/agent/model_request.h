#pragma once

#include <optional>
#include <string_view>

#include "agent/model.h"

namespace nexa::agent {

struct ModelRequest {
  Model& model;
  providers::Request request;
  // The user's text, if no earlier request has carried it. With the agent's name, it is all that replay
  // compares.
  std::optional<std::string_view> new_input;
  // Of the whole call.
  io::Duration timeout{};
  bool prints_text = false;
};

// One attempt, as one effect. Gives a Reply or a Failure; the journal holds whichever it was.
vm::Routine<providers::Answer> request_reply(run::Task& task, const ModelRequest& request);

// The cached answer to that request, if there is one and it is less than a day old.
vm::Routine<std::optional<std::string>> find_cached(run::Task& task, const ModelRequest& request);
// A cache that cannot be written gives a warning, never an error.
vm::Routine<> store_cached(run::Task& task, const ModelRequest& request, std::string_view answer);

}  // namespace nexa::agent
