#pragma once

#include <string>
#include <vector>

#include "open/resolve/bench.h"
#include "open/source/program.h"

// The deterministic requirements. Each is one effect, however many cases it has.
namespace nexa::open {

struct Verdict {
  bool passed = false;
  // It may be shown to a model, so it never holds an expected value.
  std::string detail;
  // Null for a review.
  Value executor;
  // What `typecheck` gave as canonical JSON, or what each repository case printed.
  std::vector<std::string> outputs;
};

struct Trial {
  const Goal& goal;
  const Implementation& implementation;
  const Value& inputs;
};

// Both throw a Failure if nothing could be found out.
vm::Routine<Verdict> try_on_inputs(const Bench& bench, const Trial& trial);
// `output` is what the candidate gave for the trial's inputs.
vm::Routine<Verdict> try_check(const Bench& bench, const Trial& trial, const Check& check,
                               const Value& output);

}  // namespace nexa::open
