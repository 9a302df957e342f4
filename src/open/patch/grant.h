#pragma once

#include <string_view>

#include "open/base/workshop.h"
#include "open/patch/proposal.h"

// A grant is a person's word that one proposal may be applied, until it expires. It is stored as an object
// of the kind `grant`, and `approve` is the only code that makes one.
namespace nexa::open {

// Gives `{grant_id, grant}`.
Value approve(Workshop& workshop, const Proposal& proposal, std::string_view actor, double lifetime_seconds);

// Fails with `approval_invalid`, or with `approval_mismatch` if it is for anything else.
Value load_grant(const Shelf& shelf, std::string_view id, const Proposal& proposal);

// Fails with `approval_expired`.
void require_unexpired(const Value& grant, double now);

}  // namespace nexa::open
