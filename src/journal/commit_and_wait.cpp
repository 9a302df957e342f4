#include "journal/commit_and_wait.h"

#include <optional>
#include <string>
#include <utility>

namespace nexa::journal {

void commit_and_wait(io::Loop& loop, Lease& lease, Commit commit) {
  bool is_done = false;
  std::optional<std::string> failure;
  lease.commit(std::move(commit), [&](std::optional<std::string> reason) {
    failure = std::move(reason);
    is_done = true;
  });
  loop.run_until([&] { return is_done; });
  if (failure) throw StoreFailure{*failure};
}

}  // namespace nexa::journal
