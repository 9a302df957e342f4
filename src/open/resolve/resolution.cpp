#include "open/resolve/resolution.h"

#include <algorithm>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/capsule/fit.h"
#include "open/resolve/model.h"
#include "open/resolve/requests.h"
#include "open/source/types.h"
#include "support/text.h"
#include "value/json.h"

namespace nexa::open {
namespace {

// Empty if the reply holds an implementation of the kind that was asked for.
std::string find_flaw(const ModelAnswer& answer, std::string_view kind) {
  if (!answer.flaw.empty()) return answer.flaw;
  const Value implementation = member(answer.json, "implementation");
  if (!member(implementation, "body").is(Tag::String))
    return "`implementation` must be an object whose `kind` and `body` are strings";
  return member_text(implementation, "kind") == kind ? "" : fmt::format("`kind` must be \"{}\"", kind);
}

std::string summarise(const Value& feedback) {
  std::vector<std::string> faults;
  for (const Value& failed : member_items(feedback, "failed_requirements"))
    faults.push_back(fmt::format("{}: {}", member_text(failed, "name"), member_text(failed, "detail")));
  return join(faults.empty() ? texts_of(member(feedback, "admission_reasons")) : faults, "; ");
}

}  // namespace

std::string make_feedback(const Value& implementation, const std::vector<std::string>& reasons,
                          std::vector<Value> failed_requirements) {
  return to_json(make_map({{"previous_implementation", implementation},
                           {"admission_reasons", make_text_list(reasons)},
                           {"failed_requirements", make_list(std::move(failed_requirements))}}));
}

void check_can_resolve(const Goal& goal, const Environment& environment, const Value& inputs) {
  for (const std::string& name : goal.checks) {
    if (environment.find_check(name) == nullptr)
      fail("checker_missing", "the environment has no check `{}`, which `{}` ensures", name, goal.name);
  }
  for (const std::string& capability : goal.capabilities) {
    if (!environment.allows(capability))
      fail("capability_denied", "the environment does not allow `{}`, which `{}` asks for", capability,
           goal.name);
  }
  const bool may_patch =
      goal.return_type == "Patch" && goal.has_capability("repo.read") && goal.has_capability("sandbox.write");
  for (const std::string& name : goal.checks) {
    if (!may_patch && !environment.find_check(name)->repository_cases.empty())
      fail("capability_denied", "the check `{}` needs a `Patch` goal with `repo.read` and `sandbox.write`",
           name);
  }
  if (!inputs.is(Tag::Map)) fail("input_type", "the input of `{}` must be a JSON object", goal.name);
  for (const auto& [name, type] : goal.parameters) {
    const Value* given = inputs.as_map().find_text(name);
    if (given != nullptr && has_type(*given, type)) continue;
    fail("input_type", "`{}` needs the input `{}`, of type {}{}", goal.name, name, type,
         goal.is_built() ? "; a goal with parameters needs `stage runtime`" : "");
  }
}

Resolution::Resolution(Step step, Value inputs)
    : step_{std::move(step)},
      goal_{*step_.goal},
      inputs_{std::move(inputs)},
      result_{.goal_name = goal_.name} {}

vm::Routine<> Resolution::run(const Bench& bench) {
  try {
    co_await resolve(bench);
  } catch (const Failure& failure) {
    result_.stop("blocked", failure.code(), failure.what());
  }
}

vm::Routine<> Resolution::resolve(const Bench& bench) {
  const Environment& environment = bench.environment;
  check_can_resolve(goal_, environment, inputs_);
  Goal judged = goal_;
  if (step_.source == Step::Source::Build) judged.checks = judged.reviews = {};
  result_.policy = make_policy(judged, environment);
  context_.policy_digest = digest_of(result_.policy);
  context_.dependencies = dependencies_of(digest_of(goal_), environment, digest_of(inputs_));
  context_.task_id = step_.source == Step::Source::Lock
                         ? std::string{member_text(member(step_.given, "context"), "task_id")}
                         : bench.task.world().run_id;

  std::optional<Value> candidate = given_candidate(environment);
  if (!candidate) co_return co_await ask_until_admitted(bench);
  const std::string feedback = co_await judge(bench, std::move(*candidate));
  if (!feedback.empty()) result_.stop("rejected", feedback, summarise(parse_json(feedback)));
}

std::optional<Value> Resolution::given_candidate(const Environment& environment) const {
  Value given = member(step_.given, "candidate");
  if (step_.source == Step::Source::Goal) {
    if (!goal_.implementation) return std::nullopt;
    return make_candidate(environment, *goal_.implementation, "author");
  }
  if (step_.source != Step::Source::Capsule) return given;
  if (const std::vector<std::string> misfits = find_misfits(step_.given, goal_, environment);
      !misfits.empty())
    fail("capsule_rejected:" + join(misfits, ","), "the capsule does not fit this goal and environment");
  return make_candidate(environment, to_implementation(member(given, "implementation")),
                        member_text(given, "origin"));
}

Value Resolution::make_candidate(const Environment& environment, const Implementation& implementation,
                                 std::string_view origin) const {
  return make_versioned({{"goal_digest", digest_of(goal_)},
                         {"implementation", to_value(implementation)},
                         {"capabilities", make_text_list(goal_.capabilities)},
                         {"origin", origin},
                         {"dependencies", to_value(environment.dependencies)}});
}

// The budget ends it.
vm::Routine<> Resolution::ask_until_admitted(const Bench& bench) {
  std::string feedback;
  while (result_.status.empty()) {
    const Value request = implementation_request(goal_, inputs_, feedback);
    const ModelAnswer answer = co_await ask_model(bench, goal_.name, request);
    if (const std::string_view question = member_text(answer.json, "clarification");
        !trim(question).empty()) {
      result_.clarification = question;
      fail("clarification_required", "the model asks: {}", question);
    }
    const Value proposed = member(answer.json, "implementation");
    if (const std::string flaw = find_flaw(answer, kind_wanted_for(goal_)); !flaw.empty()) {
      feedback = make_feedback(proposed, {"invalid_proposal"},
                               {make_map({{"name", "proposal"}, {"detail", "invalid_proposal: " + flaw}})});
      continue;
    }
    Implementation implementation = to_implementation(proposed);
    if (implementation.kind == "value") {
      if (const std::optional<Value> value = try_parse_data(implementation.body))
        implementation.body = canonical_json(*value);
    }
    Value candidate = make_candidate(bench.environment, implementation, bench.environment.model);
    feedback = co_await judge(bench, std::move(candidate));
  }
}

}  // namespace nexa::open
