#pragma once

#include <string>

#include "cli/session.h"

namespace nexa::cli {

// Says that a word to a run is recorded, and how the run goes on. Gives the exit code.
int acknowledge(Session& session, const std::string& run_id);

}  // namespace nexa::cli
