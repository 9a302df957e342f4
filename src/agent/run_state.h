#pragma once

#include <optional>
#include <string>

#include "agent/agent.h"
#include "agent/progress.h"

namespace nexa::agent {

// What `execute` gives: a finished call. Each field is made only when it is asked for.
class RunState final : public Handle {
 public:
  struct Facts {
    std::string run_id;
    // Both empty unless it continues another.
    std::string parent_run_id;
    std::string session_id;
    DefinitionPointer definition;
    Progress progress;
    // Null if it completed.
    Value error;
    // A map of "created_at" and "elapsed", in seconds.
    Value times;
  };

  explicit RunState(Facts facts) : facts_{std::move(facts)} {}

  const Facts& facts() const { return facts_; }

  std::string_view type_name() const override { return "RunState"; }
  std::string display() const override;
  std::optional<Value> field(std::string_view name) const override;
  std::optional<Value> as_data() const override;

 private:
  Facts facts_;
  // Null until it is asked for. A loop may ask once for each message.
  mutable Value messages_;
};

}  // namespace nexa::agent
