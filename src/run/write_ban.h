#pragma once

#include <string>

namespace nexa::run {

// An attachment. Set before the run starts, it ends the run at its first write, which does not begin. That is
// a fault, so no handler and no model can make light of it.
struct WriteBan {
  // Ends the fault's message, with the way to lift the ban. Empty if there is no ban.
  std::string advice;
};

}  // namespace nexa::run
