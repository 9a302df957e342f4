#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/loop.h"
#include "journal/store.h"

namespace nexa::run {

// An attachment: what a run takes leave of, in good order, when its tasks are gone and its stay ends.
struct Farewells {
  // Calls `done`, perhaps before it returns. A run that is stopped does not wait long for that, and destroys
  // the activity. None is begun if the process dies, so nothing may depend on it.
  using Farewell = std::function<io::Pending(io::Callback done)>;

  std::vector<Farewell> due;
  // Set by then if the store has how the stay ended. If the run has written, all its journal is on the disk.
  std::optional<journal::Status> recorded_status;
};

}  // namespace nexa::run
