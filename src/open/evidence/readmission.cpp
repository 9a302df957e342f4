#include "open/evidence/readmission.h"

#include <algorithm>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "support/text.h"

namespace nexa::open {
namespace {

std::string digest_named(const std::vector<Dependency>& dependencies, std::string_view name) {
  const auto found = std::ranges::find(dependencies, name, &Dependency::name);
  return found == dependencies.end() ? std::string{} : found->digest;
}

}  // namespace

void note_executors(EvidenceContext& context, Executor& executor, const Value& policy,
                    std::string_view candidate_kind, const Environment& environment) {
  for (const Value& requirement : member_items(policy, "requirements")) {
    if (member_text(requirement, "kind") != deterministic) continue;
    const std::string_view name = member_text(requirement, "name");
    const Check* check = name == typecheck ? nullptr : environment.find_check(name);
    const bool is_in_repository = check != nullptr && !check->repository_cases.empty();
    context.executors.emplace(
        name, is_in_repository ? executor.record_for_repository() : executor.record_for(candidate_kind));
  }
}

Readmission readmit(Workshop& workshop, const Value& result, const Environment* environment) {
  const Value candidate = member(result, "candidate");
  const Value policy = member(result, "policy");
  EvidenceContext context = to_context(member(result, "context"));
  context.subject_digest = digest_of(candidate);
  context.policy_digest = digest_of(policy);
  context.now = workshop.now();
  if (environment != nullptr) {
    context.dependencies = dependencies_of(digest_named(context.dependencies, "goal"), *environment,
                                           digest_named(context.dependencies, "input"));
    const Implementation implementation = to_implementation(member(candidate, "implementation"));
    note_executors(context, workshop.idle_executor(*environment), policy, implementation.kind, *environment);
  }
  Admission admission = admit(workshop.shelf(), policy, context, member_items(result, "evidence"));
  return {std::move(context), std::move(admission)};
}

Admission require_admitted(Workshop& workshop, const Value& result, const Environment* environment) {
  Admission admission = readmit(workshop, result, environment).admission;
  if (admission.is_accepted()) return admission;
  throw Failure{"evidence_stale",
                fmt::format("the evidence for the goal `{}` no longer holds: {}",
                            member_text(result, "goal_name"), join(admission.reasons, ", ")),
                make_map({{"reasons", make_text_list(admission.reasons)}})};
}

Value explain_evidence(Workshop& workshop, const Value& result, const Environment& environment) {
  const auto [context, admission] = readmit(workshop, result, &environment);
  Value evidence = make_list();
  for (const Value& record : member_items(result, "evidence"))
    evidence.own_items().push_back(
        make_map({{"record", record}, {"validity", validity_of(record, context)}}));
  return make_map({{"admission", to_value(admission)}, {"evidence", evidence}});
}

}  // namespace nexa::open
