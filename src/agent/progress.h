#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/history.h"
#include "providers/provider.h"

namespace nexa::agent {

// Something that happened in a call. It is small, because few programs ever ask for the list.
struct Event {
  enum class Kind : std::uint8_t {
    CacheHit,
    ModelStarted,
    ModelRetry,
    ModelCompleted,
    OutputRetry,
    ApprovalRequested,
    ToolStarted,
    ToolCompleted,
  };

  Kind kind;
  // The attempt; or for ModelCompleted, how many tools were called.
  std::int64_t number = 0;
  // For the last three. It points into the history.
  const providers::ToolCall* call = nullptr;
  // Whether the tool succeeded, or the approval was given.
  bool success = false;
  std::optional<providers::Usage> usage;
};

// What the tools of a turn gave. Each is a list, or null for none.
struct Findings {
  Value tool_results;
  Value artifacts;
};

// Whether a call prints the text of its replies as it arrives.
enum class Printing : std::uint8_t {
  Silent,
  IfStreamed,
  // Always, and each reply ends its line.
  AsLines,
};

// How far an agent call has come.
struct Progress {
  History history;
  // Null if there is none.
  providers::MessagePointer system;
  // The one that was asked last.
  std::string model;
  // The text of the last answer.
  std::string output;
  std::int64_t model_calls = 0;
  std::int64_t tool_calls = 0;
  std::int64_t corrections = 0;
  // Whether any of its tools has begun a write.
  bool has_written = false;
  std::vector<Event> events;
  // From the contexts that the turn received.
  Findings inherited;
};

}  // namespace nexa::agent
