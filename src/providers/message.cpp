#include "providers/message.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/limits.h"
#include "value/operators.h"

namespace nexa::providers {
namespace {

constexpr std::array<std::string_view, 4> role_names{"system", "user", "assistant", "tool"};

Value content_of(const Message& message) {
  if (message.images.empty()) {
    return message.text.empty() && !message.calls.empty() ? Value{} : Value{message.text};
  }
  std::vector<Value> parts{make_map({{"type", "text"}, {"text", message.text}})};
  for (const std::string& url : message.images) {
    parts.push_back(make_map({{"type", "image_url"}, {"image_url", make_map({{"url", url}})}}));
  }
  return make_list(std::move(parts));
}

bool fits_within(const Value& json, std::size_t levels) {
  if (json.is(Tag::Float)) return std::isfinite(to_double(json));
  if (levels == 0) return false;
  if (json.is(Tag::Map)) {
    for (const auto& item : json.as_map()) {
      if (!fits_within(item.value, levels - 1)) return false;
    }
  }
  return std::ranges::all_of(items_of(json),
                             [&](const Value& item) { return fits_within(item, levels - 1); });
}

}  // namespace

MessagePointer make_message(Role role, std::string text, std::string_view name) {
  return std::make_shared<const Message>(
      Message{.role = role, .text = std::move(text), .name = std::string{name}});
}

std::string_view name_of(Role role) {
  return role_names.at(static_cast<std::size_t>(role));
}

Value to_data(const ToolCall& call) {
  const Value function = make_map({{"name", call.name}, {"arguments", call.arguments}});
  return make_map({{"id", call.id}, {"type", "function"}, {"function", function}});
}

Value to_data(const Message& message) {
  Value data = make_map({{"role", name_of(message.role)}});
  Map& fields = data.own_map();
  if (message.role == Role::Tool) fields.set("tool_call_id", message.call_id);
  if (!message.name.empty()) fields.set("name", message.name);
  fields.set("content", content_of(message));
  if (message.calls.empty()) return data;
  std::vector<Value> calls;
  calls.reserve(message.calls.size());
  for (const ToolCall& call : message.calls) calls.push_back(to_data(call));
  fields.set("tool_calls", make_list(std::move(calls)));
  return data;
}

Message message_from_data(const Value& data) {
  const auto* role = std::ranges::find(role_names, member_text(data, "role"));
  if (role == role_names.end()) {
    raise(kinds::value, "expected a message whose role is system, user, assistant or tool, got {}",
          abbreviate(data));
  }
  const Value content = member(data, "content");
  Message message{.role = static_cast<Role>(role - role_names.begin()),
                  .text = text_of_content(content),
                  .name = std::string{member_text(data, "name")},
                  .call_id = std::string{member_text(data, "tool_call_id")}};
  for (const Value& part : items_of(content)) {
    const Value url = member(member(part, "image_url"), "url");
    if (url.is(Tag::String)) message.images.emplace_back(url.text());
  }
  const Value calls = member(data, "tool_calls");
  for (const Value& call : items_of(calls)) {
    const Value function = member(call, "function");
    message.calls.push_back({std::string{member_text(call, "id")}, std::string{member_text(function, "name")},
                             text_of_arguments(member(function, "arguments"))});
  }
  return message;
}

std::string text_of_content(const Value& content) {
  if (content.is(Tag::String)) return std::string{content.text()};
  std::string text;
  for (const Value& part : items_of(content)) {
    const std::string_view type = member_text(part, "type");
    if (type == "text" || type == "output_text") text += member_text(part, "text");
  }
  return text;
}

std::string text_of_arguments(const Value& arguments) {
  if (arguments.is_null()) return "{}";
  if (!arguments.is(Tag::String)) return to_json(arguments);
  return std::string{trim(arguments.text()).empty() ? "{}" : arguments.text()};
}

bool can_be_sent(const Value& json) {
  return fits_within(json, limits::nesting / 2);
}

std::span<const Value> items_of(const Value& list) {
  return list.is_sequence() ? std::span{list.items()} : std::span<const Value>{};
}

}  // namespace nexa::providers
