#pragma once

#include <memory>

#include "providers/wire_reader.h"

namespace nexa::providers {

// A reply's state is `{"origin", "items": [...]}`: all of its output items. Those of type `function_call`
// are the message's calls, in order.
std::unique_ptr<ReplyReader> make_responses_reader(Reading reading);

}  // namespace nexa::providers
