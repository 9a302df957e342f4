#include "agent/history.h"

#include <algorithm>

#include "value/json.h"

namespace nexa::agent {

using providers::Message;
using providers::Role;

const Message& History::add(Message message) {
  own_end_of_log();
  auto added = std::make_shared<Message>(std::move(message));
  for (providers::ToolCall& call : added->calls) {
    // Nine letters and digits, which is all that Mistral takes.
    for (std::size_t number = log_->call_ids.size() + 1; call.id.empty() || log_->call_ids.contains(call.id);
         ++number) {
      call.id = fmt::format("call{:05}", number);
    }
    log_->call_ids.insert(call.id);
  }
  ++size_;
  return *log_->messages.emplace_back(std::move(added));
}

void History::own_end_of_log() {
  if (size_ == log_->messages.size()) return;
  auto own = std::make_shared<Log>();
  own->messages.assign(messages().begin(), messages().end());
  for (const providers::MessagePointer& message : own->messages) {
    for (const providers::ToolCall& call : message->calls) own->call_ids.insert(call.id);
  }
  log_ = std::move(own);
}

std::vector<const providers::ToolCall*> History::open_calls() const {
  std::unordered_set<std::string_view> answered;
  std::size_t end = size_;
  for (; end > 0 && messages()[end - 1]->role == Role::Tool; --end)
    answered.insert(messages()[end - 1]->call_id);
  std::vector<const providers::ToolCall*> open;
  if (end == 0) return open;
  for (const providers::ToolCall& call : messages()[end - 1]->calls) {
    if (!answered.contains(call.id)) open.push_back(&call);
  }
  return open;
}

void History::close_open_calls() {
  for (const providers::ToolCall* call : open_calls()) {
    const Value content =
        make_map({{"cancelled", true}, {"error", "the turn ended before this call finished"}});
    Message result = tool_result(*call, to_json(content, spaced_json));
    result.is_error = true;
    add(std::move(result));
  }
}

std::size_t History::start_of_last_turns(std::size_t turns) const {
  std::size_t start = size_;
  while (start > 0 && turns > 0) {
    if (messages()[--start]->starts_turn()) --turns;
  }
  return start;
}

Value History::to_data(const Message* system) const {
  std::vector<Value> list;
  list.reserve(size_ + 1);
  if (system != nullptr) list.push_back(providers::to_data(*system));
  for (const providers::MessagePointer& message : messages()) list.push_back(providers::to_data(*message));
  return make_list(std::move(list));
}

History History::from_data(const Value& messages) {
  if (!messages.is_sequence()) raise(kinds::value, "expected a list of messages");
  History history;
  for (const Value& data : messages.items()) {
    Message message = providers::message_from_data(data);
    if (message.role == Role::System) continue;
    if (message.role == Role::Tool) {
      const auto open = history.open_calls();
      if (open.empty()) raise(kinds::value, "the result of `{}` follows no tool call", message.call_id);
      // A call whose id was a repeat has another one by now.
      if (std::ranges::count(open, message.call_id, &providers::ToolCall::id) == 0) {
        message.call_id = open.front()->id;
      }
    } else {
      history.close_open_calls();
    }
    history.add(std::move(message));
  }
  history.close_open_calls();
  return history;
}

Message tool_result(const providers::ToolCall& call, std::string text) {
  return {.role = Role::Tool, .text = std::move(text), .name = call.name, .call_id = call.id};
}

Message tool_error(const providers::ToolCall& call, std::string_view problem) {
  Message result = tool_result(call, to_json(make_map({{"error", problem}}), spaced_json));
  result.is_error = true;
  return result;
}

}  // namespace nexa::agent
