#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "providers/message.h"

namespace nexa::agent {

// A conversation without its system message. It behaves as a value, yet copying one and adding to the copy
// take constant time: copies share a log, of which each sees its own length.
class History {
 public:
  // Lasts until this history, or a copy of the same length, grows.
  std::span<const providers::MessagePointer> messages() const { return {log_->messages.data(), size_}; }
  std::size_t size() const { return size_; }

  // Gives a new id to each call whose own is empty or has been used. The result lasts as long as the history.
  const providers::Message& add(providers::Message message);
  // The calls of the last reply that have no result.
  std::vector<const providers::ToolCall*> open_calls() const;
  // Gives each of those an error result. Providers refuse a history otherwise.
  void close_open_calls();

  // Where the last `turns` turns begin.
  std::size_t start_of_last_turns(std::size_t turns) const;

  // As programs see it, with `system` in front unless that is null.
  Value to_data(const providers::Message* system) const;
  // Leaves out system messages. Raises a ValueError unless each result follows its call.
  static History from_data(const Value& messages);

 private:
  struct Log {
    std::vector<providers::MessagePointer> messages;
    // Views into the messages.
    std::unordered_set<std::string_view> call_ids;
  };

  void own_end_of_log();

  std::shared_ptr<Log> log_ = std::make_shared<Log>();
  std::size_t size_ = 0;
};

providers::Message tool_result(const providers::ToolCall& call, std::string text);
providers::Message tool_error(const providers::ToolCall& call, std::string_view problem);

}  // namespace nexa::agent
