#pragma once

#include <optional>
#include <string>

#include "open/environment/environment.h"
#include "open/resolve/budget.h"
#include "open/source/program.h"

namespace nexa::open {

// All that a command line says about building, activating and running one program.
struct Order {
  Program program;
  // Absolute, like the lock's.
  std::string program_path;
  Environment environment;
  Budget budget;
  std::string lock_path;
  bool is_locked = false;
  std::string program_id;
  std::optional<std::string> expected_revision;
  // Empty if there is none.
  std::string capsule_id;
};

}  // namespace nexa::open
