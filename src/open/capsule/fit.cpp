#include "open/capsule/fit.h"

#include <algorithm>

#include "open/base/canonical.h"

namespace nexa::open {
namespace {

std::string digest_of_contract(Goal goal) {
  goal.name.clear();
  goal.implementation.reset();
  goal.asks_for_nexa = false;
  return digest_of(goal);
}

}  // namespace

std::vector<std::string> find_misfits(const Value& capsule, const Goal& goal,
                                      const Environment& environment) {
  const Goal original = to_goal(member(capsule, "goal"));
  const Value candidate = member(capsule, "candidate");
  const Implementation implementation = to_implementation(member(candidate, "implementation"));
  const std::vector<Dependency> conditions = to_dependencies(member(capsule, "conditions"));
  const auto is_granted = [&](const std::string& capability) {
    return goal.has_capability(capability) && environment.allows(capability);
  };
  const auto is_condition = [&](const Dependency& dependency) {
    return std::ranges::count(conditions, dependency) > 0;
  };

  std::vector<std::string> misfits;
  if (digest_of_contract(original) != digest_of_contract(goal))
    misfits.emplace_back("goal_contract_mismatch");
  if (goal.implementation ? implementation != *goal.implementation
                          : goal.asks_for_nexa && implementation.kind != "nexa") {
    misfits.emplace_back("explicit_implementation_mismatch");
  }
  if (!std::ranges::all_of(texts_of(member(candidate, "capabilities")), is_granted))
    misfits.emplace_back("capability_denied");
  if (member_text(candidate, "goal_digest") != digest_of(original))
    misfits.emplace_back("candidate_provenance_mismatch");
  if (!std::ranges::all_of(to_dependencies(member(candidate, "dependencies")), is_condition))
    misfits.emplace_back("candidate_conditions_mismatch");
  for (const auto& [name, digest] : conditions) {
    const auto present = std::ranges::find(environment.dependencies, name, &Dependency::name);
    if (present == environment.dependencies.end()) {
      misfits.push_back("condition_unknown:" + name);
    } else if (present->digest != digest) {
      misfits.push_back("dependency_changed:" + name);
    }
  }
  return misfits;
}

}  // namespace nexa::open
