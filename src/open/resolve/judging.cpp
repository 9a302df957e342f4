// The half of a Resolution that gathers evidence about one candidate, and admits it or not.

#include <algorithm>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/evidence/readmission.h"
#include "open/resolve/model.h"
#include "open/resolve/requests.h"
#include "open/resolve/resolution.h"
#include "run/records.h"
#include "value/json.h"

namespace nexa::open {
namespace {

constexpr Declaration admitting{.name = "open.admit",
                                .help = "Stores a candidate's evidence, and says whether it is admitted.",
                                .effect = EffectClass::Write,
                                .leaves_evidence = true};
constexpr Declaration recalling{"open.recall", "", "Finds stored evidence that still holds.",
                                EffectClass::Read};

bool has_passed(const Value& record) {
  return member_flag(record, "passed");
}

bool is_for(const Value& record, const Value& requirement) {
  return member_text(record, "requirement") == member_text(requirement, "name") &&
         member_text(record, "kind") == member_text(requirement, "kind");
}

}  // namespace

vm::Routine<std::string> Resolution::judge(const Bench& bench, Value candidate) {
  const Implementation implementation = to_implementation(member(candidate, "implementation"));
  context_.subject_digest = digest_of(candidate);
  result_.candidate = std::move(candidate);
  result_.context = to_value(context_);
  result_.evidence.clear();
  if (implementation.kind == "python" && !goal_.has_capability("sandbox.exec"))
    fail("capability_denied", "Python needs `capabilities [sandbox.exec]` in the goal `{}`", goal_.name);

  const Trial trial{goal_, implementation, inputs_};
  Verdict typed = co_await try_on_inputs(bench, trial);
  const std::vector<std::string> outputs = std::exchange(typed.outputs, {});
  record(bench, member_items(result_.policy, "requirements").front(), typed);
  if (typed.passed) {
    const Value output = parse_json(outputs.front());
    co_await gather_evidence(bench, trial, output);
  }

  const std::vector<std::string> reasons = co_await admit_candidate(bench);
  if (reasons.empty()) {
    result_.status = "accepted";
    result_.output_json = outputs.front();
    co_return "";
  }
  std::vector<Value> failed;
  for (const Value& found : result_.evidence) {
    if (!has_passed(found))
      failed.push_back(
          make_map({{"name", member(found, "requirement")}, {"detail", member(found, "detail")}}));
  }
  co_return make_feedback(to_value(implementation), reasons, std::move(failed));
}

vm::Routine<> Resolution::gather_evidence(const Bench& bench, const Trial& trial, const Value& output) {
  const std::vector<Value> standing = co_await find_standing_records(bench, trial);
  for (const Value& requirement : member_items(result_.policy, "requirements").subspan(1)) {
    const std::string name{member_text(requirement, "name")};
    const auto found =
        std::ranges::find_if(standing, [&](const Value& other) { return is_for(other, requirement); });
    if (found != standing.end()) {
      result_.evidence.push_back(*found);
    } else if (member_text(requirement, "kind") == deterministic) {
      const Verdict verdict = co_await try_check(bench, trial, *bench.environment.find_check(name), output);
      record(bench, requirement, verdict);
    } else if (step_.source != Step::Source::Lock && std::ranges::all_of(result_.evidence, has_passed)) {
      const Verdict verdict = co_await review(bench, trial, name, output);
      record(bench, requirement, verdict);
    }
  }
}

// What a capsule says of itself is never believed: only this store's own records can spare it a requirement.
vm::Routine<std::vector<Value>> Resolution::find_standing_records(const Bench& bench, const Trial& trial) {
  std::vector<Value> records;
  if (step_.source == Step::Source::Lock) {
    for (const Value& found : member_items(step_.given, "evidence")) {
      if (member_text(found, "kind") == model_review) records.push_back(found);
    }
  } else if (step_.source == Step::Source::Capsule) {
    run::Effect effect{.declaration = &recalling, .arguments = make_map({{"goal", goal_.name}})};
    effect.start = [&](const run::Attempt&, const run::Settle& settle) -> io::Pending {
      try {
        EvidenceContext context = context_;
        context.now = bench.workshop.now();
        note_executors(context, bench.workshop.idle_executor(bench.environment), result_.policy,
                       trial.implementation.kind, bench.environment);
        settle(run::Succeeded{make_list(admit(bench.workshop.shelf(), result_.policy, context, {}).records)});
      } catch (const Failure& failure) {
        settle(blocked_by(failure.code(), failure.what()));
      }
      return nullptr;
    };
    const Value found = co_await perform_or_block(bench.task, std::move(effect));
    records = found.items();
  }
  co_return records;
}

vm::Routine<Verdict> Resolution::review(const Bench& bench, const Trial& trial, const std::string& rule,
                                        const Value& output) {
  const Value request = review_request(goal_, rule, inputs_, trial.implementation, output);
  const ModelAnswer answer = co_await ask_model(bench, goal_.name, request);
  if (!member(answer.json, "passed").is(Tag::Bool))
    fail("invalid_review", "{}",
         answer.flaw.empty() ? "the review's `passed` is not true or false" : answer.flaw);
  co_return Verdict{.passed = has_passed(answer.json),
                    .detail = std::string{member_text(answer.json, "detail")}};
}

void Resolution::record(const Bench& bench, const Value& requirement, const Verdict& verdict) {
  const auto read_clock = [&] { return Value{std::max(bench.workshop.now(), context_.now)}; };
  context_.now = run::observe(bench.task, "open.clock", make_map(), read_clock).as_float();
  result_.context = to_value(context_);

  std::vector<std::string> artifact_digests;
  for (const std::string& output : verdict.outputs) {
    artifact_digests.push_back(digest_of(Value{output}));
    artifacts_.push_back(output);
  }
  Value made = make_versioned({{"requirement", member(requirement, "name")},
                               {"kind", member(requirement, "kind")},
                               {"subject_digest", context_.subject_digest},
                               {"policy_digest", context_.policy_digest},
                               {"checker_digest", member(requirement, "checker_digest")},
                               {"dependencies", to_value(context_.dependencies)},
                               {"passed", verdict.passed},
                               {"issued_at", context_.now},
                               {"expires_at", Value{}},
                               {"task_id", bench.task.world().run_id},
                               {"model_pinned", bench.environment.model_pinned},
                               {"detail", verdict.detail},
                               {"artifact_digests", make_text_list(artifact_digests)}});
  if (!verdict.executor.is_null()) made.own_map().set("executor", verdict.executor);
  fresh_.push_back(made);
  result_.evidence.push_back(std::move(made));
}

void Resolution::file(Shelf::Edits& edits) const {
  for (const Value& made : fresh_) file_evidence(edits, made);
  for (const std::string& output : artifacts_) edits.put("output", output);
}

vm::Routine<std::vector<std::string>> Resolution::admit_candidate(const Bench& bench) {
  const std::function<run::PlannedChange(journal::Store&, const std::string&)> plan = [&](auto&,
                                                                                          const auto&) {
    const Shelf& shelf = bench.workshop.shelf();
    EvidenceContext context = context_;
    context.now = std::max(bench.workshop.now(), context_.now);
    const Admission admission = admit(shelf, result_.policy, context, result_.evidence, fresh_);
    Shelf::Edits edits{shelf};
    file(edits);
    return run::PlannedChange{
        std::move(edits).take(),
        make_map({{"accepted", admission.is_accepted()}, {"reasons", make_text_list(admission.reasons)}})};
  };
  Value arguments = make_map({{"goal", goal_.name}, {"candidate", context_.subject_digest}});
  const Value admission = co_await run::change_store(bench.task, admitting, std::move(arguments), plan);
  fresh_.clear();
  artifacts_.clear();
  co_return texts_of(member(admission, "reasons"));
}

}  // namespace nexa::open
