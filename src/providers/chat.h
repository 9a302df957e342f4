#pragma once

#include <memory>

#include "providers/provider.h"

namespace nexa::providers {

// OpenAI's Chat Completions, as it and the many compatible servers speak it.
std::unique_ptr<Provider> make_chat_provider(const Connection& connection);

}  // namespace nexa::providers
