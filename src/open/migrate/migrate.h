#pragma once

#include <string>

#include "open/base/workshop.h"

namespace nexa::open {

// Archives the runs of a 2.4 checkpoint database in the workshop's store, which must not exist yet. They are
// objects of the kind `archive`, which nothing resumes. Gives the report, which the name `migration` keeps:
//
//   {schema_version, source_snapshot_digest, imported, errors: [{run_id, code}], archive_digests, next_steps}
Value migrate(Workshop& workshop, const std::string& source_path);

}  // namespace nexa::open
