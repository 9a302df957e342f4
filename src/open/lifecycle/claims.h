#pragma once

#include <functional>
#include <string>

#include "open/base/workshop.h"

// How a repeated command finds the run of one that was killed. A claim names the run that is doing some piece
// of work, from before that run exists until its outcome is where the user expects it.
namespace nexa::open {

struct Claim {
  // On the shelf.
  std::string name;
  std::string run_id;
};

std::string new_run_id();

// `work` is any JSON that says what is to be done. `begin` adds to the edits that make a new claim.
Claim claim_run(const Shelf& shelf, const Value& work,
                const std::function<void(Shelf::Edits&, const Claim&)>& begin = nullptr);

// Adds nothing if another process has released it. The edits are refused if one does so meanwhile.
void release(const Shelf& shelf, Shelf::Edits& edits, const Claim& claim);

// Tells its owner to stop. A run without one ends at once, since it has no cleanup. One that has ended, or
// has not begun, is left alone.
void cancel_run(runtime::Runtime& runtime, const std::string& run_id);

}  // namespace nexa::open
