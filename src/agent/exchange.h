#pragma once

#include <functional>

#include "providers/provider.h"
#include "run/world.h"

namespace nexa::agent {

// Sends one request to a model, and calls `done` with a Reply or a Failure. The provider, and all that the
// request views, must outlive the activity.
[[nodiscard]] io::Pending start_exchange(const run::World& world, providers::Provider& provider,
                                         const providers::Request& request, io::Duration timeout,
                                         providers::TextSink on_text,
                                         std::function<void(providers::Answer)> done);

}  // namespace nexa::agent
