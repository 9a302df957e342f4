#include "runtime/stored_call.h"

#include "run/payload.h"
#include "run/report.h"
#include "value/operators.h"
#include "value/portable.h"

namespace nexa::runtime {
namespace {

using journal::RunOrigin;

// Rewording a lent tool makes no other job: the run keeps the descriptions that it started with.
bool is_same_call(Value stored, Value given) {
  stored.own_map().erase("tools");
  given.own_map().erase("tools");
  return equal(stored, given);
}

}  // namespace

std::string encode_job(const Value& invocation, const run::Limits& limits, const run::Secrets& secrets) {
  return run::encode_payload(make_map({{"call", invocation}, {"limits", to_value(limits)}}), secrets);
}

Value invocation_of(const RunOrigin& origin, run::Secrets& secrets) {
  return member(from_portable(secrets.restore_json(origin.invocation)), "call");
}

bool is_same_job(const RunOrigin& origin, const Program& program, const Value& invocation,
                 run::Secrets& secrets) {
  if (origin.program_path != program.path()) return false;
  // A key may have been rotated, or have stopped counting as a secret.
  const Value redacted = from_portable(run::encode_payload(invocation, secrets));
  if (is_same_call(member(from_portable(origin.invocation), "call"), redacted)) return true;
  try {
    return is_same_call(invocation_of(origin, secrets), invocation);
  } catch (const run::Fault&) {
    return false;
  }
}

}  // namespace nexa::runtime
