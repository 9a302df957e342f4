#pragma once

#include <string>

#include "cli/advice.h"
#include "cli/attend.h"

namespace nexa::cli {

// How to come back to a conversation that needs only its next message, under whatever command it came to
// that. Empty for any other run.
std::string advise_on_chat(const Session& session, const Attended& attended, const Adviser& adviser);

}  // namespace nexa::cli
