#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "run/run.h"
#include "run/sandbox/own_files.h"
#include "runtime/platform.h"
#include "runtime/program.h"

namespace nexa::runtime {

// The configuration and secrets that a program has in a working folder. Each run has a copy.
struct Setting {
  // Throws a Refusal if a `.nxs` file is malformed.
  Setting(Platform& platform, const Program& program, const std::string& working_folder);

  std::shared_ptr<const config::Configuration> configuration;
  run::Secrets secrets{*configuration};
  run::OwnFiles own_files;
};

// A run that this process has taken on. Destroying it early is as if the process had been killed.
class Execution {
 public:
  // For a run that has already ended, as `stored` says.
  Execution(io::Loop& loop, std::string run_id, run::Ending stored);
  Execution(Platform& platform, io::Console& console, const journal::RunOrigin& origin,
            std::shared_ptr<const Program> program, std::unique_ptr<Setting> setting, run::RunSetup setup);

  const std::string& run_id() const { return run_id_; }
  // Both null for a run that had already ended.
  const std::shared_ptr<const Program>& program() const { return program_; }
  run::Run* run() { return run_ ? &*run_ : nullptr; }

  // Not for such a run.
  const run::Secrets& secrets() const { return setting_->secrets; }

  // Calls `ended` on a later turn of the loop. It may destroy this object, which must outlive the ending.
  void start(std::function<void(run::Ending)> ended);

 private:
  io::Loop& loop_;
  std::string run_id_;
  std::optional<run::Ending> stored_;
  io::Pending reporting_;

  std::shared_ptr<const Program> program_;
  std::unique_ptr<Setting> setting_;
  std::optional<run::World> world_;
  std::optional<run::Run> run_;
};

}  // namespace nexa::runtime
