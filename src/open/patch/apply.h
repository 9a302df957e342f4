#pragma once

#include <string_view>

#include "open/base/workshop.h"
#include "open/patch/proposal.h"

namespace nexa::open {

// Writes the proposal into its repository, and gives the application. Wherever the process dies, `recover`
// leaves each file wholly old or wholly new; and no original is ever deleted.
Value apply_proposal(Workshop& workshop, const Proposal& proposal, const Environment& environment,
                     std::string_view grant_id, bool may_resume);

}  // namespace nexa::open
