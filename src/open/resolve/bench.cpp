#include "open/resolve/bench.h"

#include "open/base/failure.h"
#include "support/unicode.h"

namespace nexa::open {

run::Outcome blocked_by(std::string_view code, const std::string& message) {
  const Value error = make_error(kinds::runtime, repair_utf8(message));
  error.as_error().payload = make_map({{"blocked", code}});
  return run::Failed{error};
}

vm::Routine<Value> perform_or_block(run::Task& task, run::Effect effect) {
  try {
    co_return co_await run::perform(task, std::move(effect));
  } catch (const Raised& raised) {
    const Error& error = raised.error.as_error();
    const std::string_view code = member_text(error.payload, "blocked");
    fail(code.empty() ? "resolution_failed" : code, "{}", error.message);
  }
}

}  // namespace nexa::open
