#pragma once

#include <memory>

#include "providers/provider.h"

namespace nexa::providers {

// OpenAI's Responses. Each request holds the whole history, and the server is asked to store nothing.
std::unique_ptr<Provider> make_responses_provider(const Connection& connection);

}  // namespace nexa::providers
