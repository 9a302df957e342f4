#include "runtime/platform.h"

#include <pwd.h>
#include <unistd.h>

#include <filesystem>

#include "io/curl_client.h"
#include "runtime/refusal.h"
#include "support/text.h"

namespace nexa::runtime {

LocalPlatform::LocalPlatform(std::string store_path)
    : http_{io::make_http_client(loop_)},
      processes_{io::make_processes(loop_)},
      working_folder_{std::filesystem::current_path()},
      store_path_{std::move(store_path)} {
  for (const std::string& variable : io::current_environment()) environment_.emplace(cut(variable, "="));

  if (const auto named = environment_.find("NEXA_STORE");
      store_path_.empty() && named != environment_.end()) {
    store_path_ = named->second;
  }
  if (store_path_.empty()) store_path_ = ".nexa/store.sqlite3";
  if (store_path_.find("://") != std::string::npos) {
    refuse("a `{}://` store is not supported; give the path of a SQLite file", cut(store_path_, "://").first);
  }
}

std::string local_user_name() {
  const passwd* account = getpwuid(getuid());
  return account != nullptr ? account->pw_name : std::to_string(getuid());
}

journal::Store& LocalPlatform::store() {
  if (!store_) store_ = journal::open_sqlite_store(store_path_, loop_);
  return *store_;
}

bool LocalPlatform::has_store() const {
  return store_ != nullptr || std::filesystem::exists(store_path_);
}

}  // namespace nexa::runtime
