#pragma once

#include <string>

#include "journal/store.h"
#include "run/budget.h"
#include "run/secrets.h"
#include "runtime/program.h"

// What a run was started to do, as its origin holds it.
namespace nexa::runtime {

// The origin holds the first limits too, since a run can be killed before it has a summary.
std::string encode_job(const Value& invocation, const run::Limits& limits, const run::Secrets& secrets);
Value invocation_of(const journal::RunOrigin& origin, run::Secrets& secrets);
bool is_same_job(const journal::RunOrigin& origin, const Program& program, const Value& invocation,
                 run::Secrets& secrets);

}  // namespace nexa::runtime
