#include "data/file_guard.h"

#include <fmt/core.h>

#include <algorithm>

#include "data/engine/connection.h"
#include "io/files.h"
#include "run/sandbox/layout.h"
#include "stdlib/files/refusal.h"
#include "support/unicode.h"

namespace nexa::data {

FileGuard::FileGuard(run::Task& task)
    : guard_{.working_folder = task.world().working_folder,
             .write_roots = task.world().configuration.variable("NEXA_ALLOWED_WRITE_ROOTS").value_or(""),
             .own = {.store = task.attachments().get<run::OwnFiles>().store}} {}

FileGuard::Finding FileGuard::examine(const std::string& path) const {
  Finding finding;
  try {
    finding.path = guard_.for_changing(path);
  } catch (const stdlib::Refusal& refusal) {
    finding = {run::real_path(guard_.absolute(path)), refusal.message};
    if (finding.path.empty()) throw Failure{kinds::permission, refusal.message};
  } catch (const io::FileError& error) {
    throw Failure{repair_utf8(error.what())};
  }
  if (std::ranges::count(guard_.own.store, finding.path) != 0) {
    throw Failure{kinds::permission,
                  fmt::format("{} is the store of this run's journal; keep your data in another file", path)};
  }
  return finding;
}

}  // namespace nexa::data
