#pragma once

#include <string>
#include <vector>

#include "open/patch/application.h"
#include "open/patch/repository.h"

namespace nexa::open {

// Opens and locks the proposal's repository. Fails with `workspace_conflict` or `operation_busy`.
Repository lock_repository(const Proposal& proposal);

// How the selected files stand on the disk.
struct Survey {
  // The changed paths that have their new content.
  std::vector<std::string> written;
  // Empty unless some file is neither old nor new.
  std::string conflict;
};
Survey survey(const Repository& repository, const Proposal& proposal);

// Undoes or completes the step that was under way, so that each file is wholly old or wholly new, and stores
// the state that the disk then shows. `reason` is for `interrupted`. It may itself be killed and repeated.
void settle(const Shelf& shelf, const Repository& repository, const Proposal& proposal,
            Application& application, std::string_view reason);

// `nexa open recover`. Fails with `apply_missing`.
Value recover(const Shelf& shelf, const Proposal& proposal);

}  // namespace nexa::open
