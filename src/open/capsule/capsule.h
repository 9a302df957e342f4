#pragma once

#include <string>

#include "open/base/workshop.h"

// A capsule carries an admitted candidate to another program or store. Its file is `{digest, capsule}`.
namespace nexa::open {

struct CapsuleOrigin {
  std::string source;
  std::string creator;
  std::string license;
};

// Both keep the capsule in the store, and give `{capsule_id, goal, origin}`.
Value export_capsule(Workshop& workshop, const std::string& path, const std::string& activity_id,
                     const CapsuleOrigin& origin);
// It stores none of the evidence as this store's own.
Value import_capsule(Workshop& workshop, const std::string& path);

}  // namespace nexa::open
