#include "open/base/workshop.h"

#include <chrono>
#include <filesystem>

#include "journal/sqlite/foreign.h"
#include "open/base/failure.h"
#include "support/duration.h"

namespace nexa::open {

Workshop::Workshop(runtime::Runtime& runtime, io::Console& console, std::string command, Attend attend)
    : runtime_{runtime},
      console_{console},
      command_{std::move(command)},
      attend_{std::move(attend)},
      configuration_{runtime.platform().environment()} {}

run::Ending Workshop::attend(std::unique_ptr<runtime::Execution> execution) const {
  return attend_(std::move(execution));
}

const Shelf& Workshop::shelf() {
  if (shelf_) return *shelf_;
  if (const std::string path = platform().store_path(); journal::sqlite::is_foreign_database(path))
    fail("unsupported_schema", "{} is no store of this Nexa; give --state a new path, and build again", path);
  return shelf_.emplace(platform().store(), platform().loop(), secrets_);
}

double Workshop::now() const {
  return in_seconds(platform().loop().wall_time());
}

Environment Workshop::read_environment(const std::string& path) {
  Environment environment = load_environment(absolute(path), platform().environment());
  if (environment.provider) secrets_.read(environment.provider->api_key_env);
  return environment;
}

std::shared_ptr<Executor> Workshop::make_executor(const Environment& environment) const {
  ExecutorSettings settings{.wants_container = environment.executor == "oci",
                            .image = environment.image,
                            .python = environment.python,
                            .limits = environment.limits,
                            .private_paths = {platform().working_folder(), environment.path}};
  if (!platform().store_path().empty()) settings.private_paths.push_back(absolute(platform().store_path()));
  return std::make_shared<Executor>(std::move(settings));
}

Executor& Workshop::idle_executor(const Environment& environment) {
  if (!idle_executor_) idle_executor_ = make_executor(environment);
  return *idle_executor_;
}

std::string Workshop::absolute(const std::string& path) const {
  return std::filesystem::path{platform().working_folder()} / path;
}

}  // namespace nexa::open
