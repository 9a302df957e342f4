#pragma once

#include <optional>
#include <string>

#include "agent/agent.h"
#include "agent/input.h"
#include "agent/progress.h"

namespace nexa::agent {

// An agent's conversation as a call left it, which programs see as its context. It never changes: a later
// call makes another, so tasks and snapshots can share one.
class Session final : public Handle {
 public:
  Session(DefinitionPointer definition, Progress progress);

  const Definition& definition() const { return *definition_; }
  const History& history() const { return history_; }
  const std::string& output() const { return output_; }
  // Of its output. Empty if that has none.
  const std::string& schema_name() const;
  // Those that it inherited, and then those of its last turn. Neither list is null.
  Findings findings() const;

  std::string_view type_name() const override { return "AgentContext"; }
  // As another agent receives it.
  std::string display() const override;
  std::optional<Value> field(std::string_view name) const override;
  std::optional<Value> as_data() const override;

 private:
  DefinitionPointer definition_;
  providers::MessagePointer system_;
  History history_;
  std::string output_;
  Findings inherited_;
  // Null until a field is asked for.
  mutable Value data_;
};

// The task's sessions, as a map. A new task gets a copy.
Value& sessions_of(run::Task& task);
// A Session, or null before the agent's first `run`.
Value session_of(run::Task& task, const Agent& agent);

// `A.run(...)`, for the list of its arguments.
vm::Routine<Value> run_in_session(run::Task& task, Agent& agent, Value arguments,
                                  Printing printing = Printing::IfStreamed);

struct Answer {
  // Validated.
  Value value;
  std::string text;
};
// One turn that starts at the system message, and leaves the agent's session as it is.
vm::Routine<Answer> run_alone(run::Task& task, Value agent, Input input,
                              Printing printing = Printing::Silent);

}  // namespace nexa::agent
