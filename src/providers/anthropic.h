#pragma once

#include <memory>

#include "providers/provider.h"

namespace nexa::providers {

// Anthropic's Messages, in the version that compatible servers speak too.
std::unique_ptr<Provider> make_anthropic_provider(const Connection& connection);

}  // namespace nexa::providers
