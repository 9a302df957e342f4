#pragma once

#include <memory>

#include "providers/wire_reader.h"

namespace nexa::providers {

// A reply that holds more than text and calls has the state `{"origin", "blocks": [...]}`: all of its
// content. The blocks of type `tool_use` are the message's calls, in order.
std::unique_ptr<ReplyReader> make_anthropic_reader(Reading reading);

}  // namespace nexa::providers
