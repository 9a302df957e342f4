#include "open/base/failure.h"

#include "io/files.h"
#include "journal/store.h"
#include "run/world.h"
#include "runtime/refusal.h"

namespace nexa::open {

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const io::FileError& error) {
    return {"io_error", error.what()};
  } catch (const journal::Conflict& conflict) {
    return {"operation_busy", conflict.what()};
  } catch (const journal::StoreFailure& failure) {
    return {"store_failure", failure.what()};
  } catch (const runtime::Refusal& refusal) {
    return {"run_refused", refusal.what()};
  } catch (const run::Fault& fault) {
    return {fault.kind() == run::Fault::Kind::Broken ? "run_fault" : "run_refused", fault.what()};
  } catch (const Raised& raised) {
    return {"internal_error", raised.error.as_error().message};
  } catch (const std::exception& failure) {
    return {"internal_error", failure.what()};
  }
}

}  // namespace nexa::open
