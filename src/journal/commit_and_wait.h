#pragma once

#include "io/loop.h"
#include "journal/store.h"

namespace nexa::journal {

// For a command with no run to attend: turns the loop until the commit is stored. Throws a StoreFailure.
void commit_and_wait(io::Loop& loop, Lease& lease, Commit commit);

}  // namespace nexa::journal
