#pragma once

#include "open/source/program.h"
#include "open/source/tree.h"

namespace nexa::open {

// Reports what the grammar allows and the language does not. The program has a goal for each of the tree's
// and a handler for each of its handlers, without spans. It means nothing if there is any finding.
Program apply_rules(const tree::Program& written, Findings& findings);

}  // namespace nexa::open
