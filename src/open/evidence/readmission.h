#pragma once

#include "open/base/workshop.h"
#include "open/evidence/evidence.h"

// Whether a result that was once accepted would be accepted now, in its original task.
namespace nexa::open {

struct Readmission {
  EvidenceContext context;
  Admission admission;
};

// Fills in `context.executors`. It may start a process, and fail with `executor_unavailable`.
void note_executors(EvidenceContext& context, Executor& executor, const Value& policy,
                    std::string_view candidate_kind, const Environment& environment);

// Without an environment, the one that the result was made in is taken to hold still.
Readmission readmit(Workshop& workshop, const Value& result, const Environment* environment);
// The same, but it fails with `evidence_stale`.
Admission require_admitted(Workshop& workshop, const Value& result, const Environment* environment);

// `{admission, evidence: [{record, validity}]}`.
Value explain_evidence(Workshop& workshop, const Value& result, const Environment& environment);

}  // namespace nexa::open
