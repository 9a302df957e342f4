#pragma once

#include "run/report.h"
#include "witness.h"

namespace nexa::simulator {

// Checks that a finished run did what an undisturbed one could have done. `lines` are all that it printed,
// which tell how each step ended. A step's ending must follow from its children's, and a leaf's from the
// facts.
void check_endings(const Script& script, const std::vector<std::string>& lines, const run::Report& report,
                   Witness& witness);

}  // namespace nexa::simulator
