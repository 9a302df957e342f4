#pragma once

#include <functional>
#include <vector>

#include "io/loop.h"

namespace nexa::run {

// An attachment: what a run takes leave of, in good order, when its tasks are gone and its stay ends.
struct Farewells {
  // Calls `done`, perhaps before it returns. A run that is stopped does not wait long for that, and destroys
  // the activity. None is begun if the process dies, so nothing may depend on it.
  using Farewell = std::function<io::Pending(io::Callback done)>;

  std::vector<Farewell> due;
};

}  // namespace nexa::run
