#pragma once

#include <memory>

#include "providers/wire_reader.h"

namespace nexa::providers {

// A reply's state is `{"origin", "message": {...}, "calls": [{...}]}`: the members to echo in the message,
// and in each of its calls.
std::unique_ptr<ReplyReader> make_chat_reader(Reading reading);

}  // namespace nexa::providers
