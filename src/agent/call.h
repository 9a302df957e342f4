#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/agent.h"
#include "agent/input.h"
#include "agent/model_request.h"
#include "agent/orchestration/window.h"
#include "agent/progress.h"

namespace nexa::agent {

// The loop of model requests and tool calls. One call has one budget, however many turns it is given.
// Its owner opens a `Task::Level` around it.
class AgentCall {
 public:
  AgentCall(run::Task& task, DefinitionPointer definition, History history,
            Printing printing = Printing::Silent);

  // Gives the validated answer.
  vm::Routine<Value> take_turn(Input input);
  // The same for a turn that the history already holds the start of. Only contracts see the input.
  vm::Routine<Value> finish_turn(Input input);
  // Runs one turn, or a routine that takes several, under the agent's timeout. Its failure is the call's,
  // of which the hooks are told.
  vm::Routine<Value> within_timeout(vm::Routine<Value> turns);

  // Also after a failure.
  Progress& progress() { return progress_; }

 private:
  vm::Routine<> load_experience();
  void begin_turn(const std::vector<std::string>& received, Input input);
  vm::Routine<Value> converse();
  vm::Routine<Value> converse_through_cache();
  vm::Routine<std::optional<Value>> read_or_correct(const std::string& answer);
  bool spend_correction();
  void end_printed_line(std::string_view text);
  bool fires_hooks() const;

  ModelRequest next_request();
  vm::Routine<providers::Reply> next_reply();
  vm::Routine<providers::Answer> ask_current_model();
  vm::Routine<providers::Answer> ask_once(std::int64_t attempt);

  vm::Routine<> answer_open_calls();
  std::variant<ToolSet::Accepted, std::string> check(const providers::ToolCall& call) const;
  vm::Routine<providers::Message> answer_call(const providers::ToolCall& call, ToolSet::Accepted accepted);

  run::Task& task_;
  DefinitionPointer definition_;
  Printing printing_;
  Progress progress_;

  std::vector<std::string> model_names_;
  // Fallbacks take over for the rest of the call.
  std::size_t model_index_ = 0;
  Model* model_;
  // The turn's user text, until a request has carried it.
  std::optional<std::string_view> new_input_;
  Window window_;
  bool has_loaded_experience_ = false;
  // All that back-off has taken. Unlike the clock, it is the same on replay.
  io::Duration waited_{};
};

}  // namespace nexa::agent
