#pragma once

#include <optional>
#include <string>
#include <vector>

#include "providers/provider.h"

// The model `script/FILE` answers from a JSON file, with no key and no network:
//
//   {
//     "delay": 0.2,
//     "conversations": [
//       {"agent": "Clerk", "when": "T-1001", "replies": [
//         {"call": "find_order", "arguments": {"order": "A-17"}},
//         {"call": "refund", "arguments": {"order": "A-17", "cents": 1250}, "delay": 1.5},
//         "Refunded 12.50."
//       ]},
//       {"agent": "Clerk", "replies": ["I have no script for this ticket."]}
//     ]
//   }
//
// A request is answered by the first conversation that fits it. One that sets none of these fits all:
//
//   agent    The agent's name. Judgments are made by `judge`, and `reason` by `reason`.
//   when     Words that the user's message of this turn holds. `T-1` is not found in `T-10`.
//   input    The whole of that message.
//   prompt   Words that the system message holds, such as a judgment's condition.
//   test     The name of the `test` block that is running.
//   after    The list of the user's earlier messages in the session; `[]` for its first turn.
//
// The model's first reply in that turn is the first of `replies`, and so on. Nothing is remembered between
// requests, so a script gives the same answers after a resume and to any number of tasks at once.
// A reply is its text, or an object with any of these:
//
//   text               Text; any other value is written as JSON, for an agent with structured output.
//   call, arguments    One tool call.
//   calls              Several, as a list of such objects.
//   error              The request fails with this message.
//   delay              Seconds before the reply comes. The file's own `delay` is the default.
//   usage              {"input_tokens", "output_tokens"}. Both are 0 otherwise.
//
// The file, a conversation and a reply may each have a `note` for the reader.
namespace nexa::providers {

// The agent that makes judgments. Its recorded conversations are told apart by their prompts.
inline constexpr std::string_view judge_name = "judge";

class Script {
 public:
  struct Line {
    // A Reply or a Failure.
    Answer answer;
    double delay_seconds = 0;
  };

  Script() = default;
  // Raises a ValueError that names the place of each mistake.
  explicit Script(const Value& document);

  // Nothing if the script does not cover the request.
  std::optional<Line> answer(const Request& request) const;
  // Completes "FILE has ...", for a request that it does not cover.
  std::string describe_gap(const Request& request) const;

  // Makes `reply` the answer to the request, unless it has one.
  void record(const Request& request, const Reply& reply);
  bool is_empty() const { return conversations_.empty(); }
  Value to_document() const;

 private:
  std::vector<Value> conversations_;
  double delay_seconds_ = 0;
};

}  // namespace nexa::providers
