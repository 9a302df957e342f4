#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "providers/provider.h"

namespace nexa::providers {

struct ChatReading {
  // Marks the reply's reasoning state, which is `{"origin", "message": {...}, "calls": [{...}]}`: the
  // members to echo in the message, and in each of its calls.
  std::string_view origin;
  // Null if none were offered.
  const ToolList* tools = nullptr;
  TextSink on_text;
  // May be empty. Gets the body of a 400, and tells whether the provider has adapted to it.
  std::function<bool(std::string_view body)> adapt;
};

std::unique_ptr<ReplyReader> make_chat_reader(ChatReading reading);

}  // namespace nexa::providers
