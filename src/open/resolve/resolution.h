#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "open/evidence/evidence.h"
#include "open/resolve/result.h"
#include "open/resolve/trials.h"

namespace nexa::open {

// One goal that a run is to resolve.
struct Step {
  enum class Source : std::uint8_t {
    // The author's implementation, or else a model's.
    Goal,
    // `given` is a capsule.
    Capsule,
    // `given` is a lock's result. Its candidate is tried again, and its reviews stand.
    Lock,
    // `given` is a build's result. Its candidate is run on new inputs, with `typecheck` only.
    Build,
  };

  const Goal* goal = nullptr;
  Source source = Source::Goal;
  Value given;
};

// Fails with `checker_missing`, `capability_denied` or `input_type`.
void check_can_resolve(const Goal& goal, const Environment& environment, const Value& inputs);

// `{previous_implementation, admission_reasons, failed_requirements}` as JSON text.
std::string make_feedback(const Value& implementation, const std::vector<std::string>& reasons,
                          std::vector<Value> failed_requirements);

// Finds a candidate for a goal, judges it, and goes on with feedback until one is admitted.
class Resolution {
 public:
  Resolution(Step step, Value inputs);

  // Only a stop gets out. The result then stands as far as it had come, without a status.
  vm::Routine<> run(const Bench& bench);

  Result& result() { return result_; }
  // Stores the evidence that the candidate at hand has gathered since it was last done.
  void file(Shelf::Edits& edits) const;

 private:
  vm::Routine<> resolve(const Bench& bench);
  vm::Routine<> ask_until_admitted(const Bench& bench);
  std::optional<Value> given_candidate(const Environment& environment) const;
  Value make_candidate(const Environment& environment, const Implementation& implementation,
                       std::string_view origin) const;

  // The rest is in judging.cpp.

  // Gives the feedback, which is empty if the candidate is admitted.
  vm::Routine<std::string> judge(const Bench& bench, Value candidate);
  vm::Routine<> gather_evidence(const Bench& bench, const Trial& trial, const Value& output);
  vm::Routine<std::vector<Value>> find_standing_records(const Bench& bench, const Trial& trial);
  vm::Routine<Verdict> review(const Bench& bench, const Trial& trial, const std::string& rule,
                              const Value& output);
  void record(const Bench& bench, const Value& requirement, const Verdict& verdict);
  vm::Routine<std::vector<std::string>> admit_candidate(const Bench& bench);

  Step step_;
  const Goal& goal_;
  Value inputs_;
  Result result_;
  EvidenceContext context_;
  // The part of the result's evidence that is not in the store yet, with the outputs that it names.
  std::vector<Value> fresh_;
  std::vector<std::string> artifacts_;
};

}  // namespace nexa::open
