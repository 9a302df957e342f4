#pragma once

#include <string>

#include "run/report.h"
#include "runtime/runtime.h"

// The requests that attend no run. Each gives its reply.
namespace nexa::native {

// `{run_id, status}`, and all that the report holds.
Value describe(const std::string& run_id, const run::Report& report);

// Checks the program at `path`, whose `text` may be given too.
Value check(runtime::Runtime& runtime, const Value& word);

// `find`, `runs`, `show`, `approve`, `deny`, `resolve`, `signal` and `cancel_run`.
Value operate(runtime::Runtime& runtime, const Value& word);

// For the holder of the run's lease. Throws a Conflict unless the word's `revision` is the run's, and raises
// that by one. A run without a journal keeps the word's `state`, from which a journal is seeded later.
journal::Commit save_state(runtime::Runtime& runtime, const Value& word);

// What a checkpoint file of the Python implementation holds, without changing the file: `{has_journal,
// rows}`. A row is `[run_id, revision, state]`. `run_id` is null for all of them.
Value read_reference_file(const std::string& path, const Value& run_id);

}  // namespace nexa::native
