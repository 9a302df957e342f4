#include "providers/script.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"
#include "value/schema.h"

namespace nexa::providers {
namespace {

constexpr std::size_t max_problems_shown = 5;

constexpr std::string_view script_schema = R"({
  "type": "object", "required": ["conversations"], "additionalProperties": false,
  "properties": {
    "note": {}, "delay": {"$ref": "#/$defs/delay"},
    "conversations": {"type": "array", "items": {
      "type": "object", "required": ["replies"], "additionalProperties": false,
      "properties": {
        "note": {}, "agent": {"type": "string"}, "when": {"type": "string"}, "input": {"type": "string"},
        "prompt": {"type": "string"}, "test": {"type": "string"},
        "after": {"type": "array", "items": {"type": "string"}},
        "replies": {"type": "array", "items": {"$ref": "#/$defs/reply"}}}}}},
  "$defs": {
    "delay": {"type": "number", "minimum": 0, "maximum": 86400},
    "count": {"type": "integer", "minimum": 0, "maximum": 1000000000000},
    "reply": {
      "type": ["string", "object"], "additionalProperties": false,
      "properties": {
        "note": {}, "text": {}, "call": {"type": "string"}, "arguments": {}, "error": {"type": "string"},
        "delay": {"$ref": "#/$defs/delay"},
        "calls": {"type": "array", "items": {
          "type": "object", "required": ["call"], "additionalProperties": false,
          "properties": {"call": {"type": "string"}, "arguments": {}}}},
        "usage": {
          "type": "object", "additionalProperties": false,
          "properties": {
            "input_tokens": {"$ref": "#/$defs/count"}, "output_tokens": {"$ref": "#/$defs/count"}}}}}}
})";

// Where a request stands in its conversation.
struct Place {
  explicit Place(const Request& request) : request{request} {
    for (const MessagePointer& message : request.messages) {
      if (message->role == Role::Assistant) ++reply_index;
      if (!message->starts_turn()) continue;
      inputs.emplace_back(message->text);
      reply_index = 0;
    }
  }

  std::string_view input() const { return inputs.empty() ? "" : inputs.back(); }
  std::string_view prompt() const {
    return request.system == nullptr ? "" : std::string_view{request.system->text};
  }
  Value earlier_inputs() const {
    return make_list({inputs.begin(), inputs.end() - (inputs.empty() ? 0 : 1)});
  }

  const Request& request;
  std::vector<std::string_view> inputs;
  std::size_t reply_index = 0;
};

bool holds_words(std::string_view text, std::string_view words) {
  const auto splits_word = [&](std::size_t offset) {
    const auto is_letter = [&](std::size_t at) {
      return std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    return offset > 0 && offset < text.size() && is_letter(offset - 1) && is_letter(offset);
  };
  for (std::size_t at = text.find(words); at != std::string_view::npos; at = text.find(words, at + 1)) {
    if (!splits_word(at) && !splits_word(at + words.size())) return true;
  }
  return false;
}

bool fits(const Value& conversation, const Place& place) {
  const auto is_absent_or = [&](std::string_view key, std::string_view text) {
    const Value* wanted = conversation.as_map().find_text(key);
    return wanted == nullptr || wanted->text() == text;
  };
  const Value* earlier = conversation.as_map().find_text("after");
  return is_absent_or("test", place.request.test) && is_absent_or("agent", place.request.agent) &&
         is_absent_or("input", place.input()) &&
         holds_words(place.input(), member_text(conversation, "when")) &&
         holds_words(place.prompt(), member_text(conversation, "prompt")) &&
         (earlier == nullptr || equal(*earlier, place.earlier_inputs()));
}

auto find_conversation(auto& conversations, const Place& place) {
  return std::ranges::find_if(conversations, [&](const Value& one) { return fits(one, place); });
}

double number_or(const Value& number, double otherwise) {
  return number.is_number() ? to_double(number) : otherwise;
}

Answer read_reply(const Value& written) {
  if (const Value error = member(written, "error"); !error.is_null())
    return Failure{.message = display(error)};
  Reply reply;
  const Value text = written.is(Tag::String) ? written : member(written, "text");
  if (!text.is_null()) reply.message.text = text.is(Tag::String) ? text.text() : to_json(text, spaced_json);
  const Value calls = member(written, "call").is_null() ? member(written, "calls") : make_list({written});
  for (const Value& call : items_of(calls)) {
    reply.message.calls.push_back({.name = std::string{member_text(call, "call")},
                                   .arguments = text_of_arguments(member(call, "arguments"))});
  }
  const Value usage = member(written, "usage");
  reply.usage = Usage{static_cast<std::int64_t>(number_or(member(usage, "input_tokens"), 0)),
                      static_cast<std::int64_t>(number_or(member(usage, "output_tokens"), 0))};
  return reply;
}

Value write_call(const ToolCall& call) {
  const Value parsed = try_parse_json(call.arguments).value_or(Value{});
  return make_map({{"call", call.name}, {"arguments", parsed.is(Tag::Map) ? parsed : Value{call.arguments}}});
}

Value write_reply(const Reply& reply) {
  std::vector<Value> calls;
  calls.reserve(reply.message.calls.size());
  for (const ToolCall& call : reply.message.calls) calls.push_back(write_call(call));
  Value written = calls.size() == 1 ? calls.front() : make_map();
  if (calls.size() > 1) written.own_map().set("calls", make_list(std::move(calls)));
  if (!reply.message.text.empty()) written.own_map().set("text", reply.message.text);
  if (!reply.flaw.empty()) written.own_map().set("error", reply.flaw);
  if (const auto& usage = reply.usage) {
    written.own_map().set(
        "usage", make_map({{"input_tokens", usage->input_tokens}, {"output_tokens", usage->output_tokens}}));
  }
  return written;
}

}  // namespace

Script::Script(const Value& document) {
  std::vector<std::string> problems = Schema{parse_json(script_schema)}.problems(document);
  if (!problems.empty()) {
    problems.resize(std::min(problems.size(), max_problems_shown));
    raise(kinds::value, "{}", join(problems, "; "));
  }
  conversations_ = member(document, "conversations").items();
  delay_seconds_ = number_or(member(document, "delay"), 0);
}

std::optional<Script::Line> Script::answer(const Request& request) const {
  const Place place{request};
  const auto conversation = find_conversation(conversations_, place);
  if (conversation == conversations_.end()) return std::nullopt;
  const Value replies = member(*conversation, "replies");
  if (place.reply_index >= replies.items().size()) return std::nullopt;
  const Value& written = replies.items()[place.reply_index];
  return Line{read_reply(written), number_or(member(written, "delay"), delay_seconds_)};
}

std::string Script::describe_gap(const Request& request) const {
  const Place place{request};
  const auto conversation = find_conversation(conversations_, place);
  const std::string input = abbreviate(place.input(), 200);
  if (conversation == conversations_.end()) {
    return fmt::format("no conversation for agent `{}` and the message {}", request.agent, input);
  }
  const Message& last = *request.messages.back();
  return fmt::format("no reply {} in conversation {}, which fits the message {}; the model was last told {}",
                     place.reply_index + 1, conversation - conversations_.begin() + 1, input,
                     abbreviate(last.text, 200));
}

void Script::record(const Request& request, const Reply& reply) {
  const Place place{request};
  auto conversation = find_conversation(conversations_, place);
  if (conversation == conversations_.end()) {
    Value added =
        make_map({{"agent", request.agent}, {"after", place.earlier_inputs()}, {"input", place.input()}});
    if (!request.test.empty()) added.own_map().set("test", request.test);
    if (request.agent == judge_name) added.own_map().set("prompt", place.prompt());
    added.own_map().set("replies", make_list());
    conversation = conversations_.insert(conversations_.end(), std::move(added));
  }
  std::vector<Value>& replies = conversation->own_map().slot("replies").own_items();
  if (replies.size() == place.reply_index) replies.push_back(write_reply(reply));
}

Value Script::to_document() const {
  return make_map({{"conversations", make_list(conversations_)}});
}

}  // namespace nexa::providers
