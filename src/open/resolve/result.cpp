#include "open/resolve/result.h"

namespace nexa::open {

Value to_value(const Result& result) {
  return make_map({{"status", result.status},
                   {"goal_name", result.goal_name},
                   {"candidate", result.candidate},
                   {"evidence", make_list(result.evidence)},
                   {"policy", result.policy},
                   {"context", result.context},
                   {"output_json", result.output_json},
                   {"reason", result.reason},
                   {"message", result.message},
                   {"clarification", result.clarification},
                   {"model_calls", result.model_calls},
                   {"input_tokens", result.input_tokens},
                   {"output_tokens", result.output_tokens}});
}

bool is_accepted(const Value& result) {
  return member_text(result, "status") == "accepted";
}

}  // namespace nexa::open
