#include "stdlib/outside.h"

#include "run/waits.h"
#include "support/text.h"
#include "value/display.h"
#include "value/operators.h"

namespace nexa::stdlib {

bool is_model_call(run::Task& task) {
  return is_true(member(task.inherited(), "model_call"));
}

void require_dangerous_tools(run::Task& task, std::string_view action) {
  if (!is_model_call(task)) return;
  const std::string setting =
      to_lower(trim(task.world().configuration.variable("NEXA_ENABLE_DANGEROUS_TOOLS").value_or("")));
  if (setting == "1" || setting == "true" || setting == "yes" || setting == "on") return;
  raise(kinds::permission, "a model may {} only with NEXA_ENABLE_DANGEROUS_TOOLS=1", action);
}

io::Duration to_timeout(const Value& seconds) {
  const io::Duration timeout = run::to_duration(seconds, "timeout");
  if (timeout == io::Duration::zero()) {
    raise(kinds::value, "timeout must be more than 0 seconds, not {}", abbreviate(seconds));
  }
  return timeout;
}

}  // namespace nexa::stdlib
