#include "open/patch/grant.h"

#include <cmath>
#include <utility>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::open {
namespace {

constexpr std::string_view grant_kind = "grant";

}  // namespace

Value approve(Workshop& workshop, const Proposal& proposal, std::string_view actor, double lifetime_seconds) {
  if (trim(actor).empty() || find_invalid_utf8(actor))
    fail("approval_invalid", "`--actor` must name who approves");
  if (!std::isfinite(lifetime_seconds))
    fail("approval_invalid", "`--expires-in` must be a number of seconds");

  std::vector<std::string> evidence_digests;
  for (const Value& record : member_items(proposal.stored, "evidence"))
    evidence_digests.push_back(digest_of(record));
  std::vector<std::string> scope;
  scope.reserve(proposal.changes.size());
  for (const FileChange& change : proposal.changes) scope.push_back(change.path);
  const double now = workshop.now();
  const Value grant = make_map({{"actor", actor},
                                {"proposal_digest", proposal.id},
                                {"baseline_digest", digest_of(member(proposal.stored, "baseline"))},
                                {"policy_digest", member(proposal.stored, "policy_digest")},
                                {"evidence_digests", make_text_list(evidence_digests)},
                                {"scope", make_text_list(scope)},
                                {"task_id", proposal.task_id()},
                                {"issued_at", now},
                                {"expires_at", now + lifetime_seconds}});

  Shelf::Edits edits{workshop.shelf()};
  const std::string id = edits.put(grant_kind, grant);
  workshop.shelf().save(std::move(edits));
  return make_map({{"grant_id", id}, {"grant", grant}});
}

Value load_grant(const Shelf& shelf, std::string_view id, const Proposal& proposal) {
  std::optional<Value> grant = shelf.find_object(grant_kind, id);
  if (!grant) fail("approval_invalid", "the store has no such grant; `nexa open approve` makes one");
  // The proposal's digest covers its baseline, policy, evidence, paths and task.
  if (member_text(*grant, "proposal_digest") != proposal.id)
    fail("approval_mismatch", "that grant is for another proposal");
  return std::move(*grant);
}

void require_unexpired(const Value& grant, double now) {
  if (now >= member(grant, "expires_at").as_float()) {
    fail("approval_expired", "the grant has expired; `nexa open approve` makes a new one");
  }
}

}  // namespace nexa::open
