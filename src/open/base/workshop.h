#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "open/base/shelf.h"
#include "open/environment/environment.h"
#include "runtime/runtime.h"

namespace nexa::open {

// What one command on Open Programs works with.
class Workshop {
 public:
  // Turns the loop until the run has ended.
  using Attend = std::function<run::Ending(std::unique_ptr<runtime::Execution>)>;

  // `command` is the line that was typed: giving it again goes on with a run that was killed.
  Workshop(runtime::Runtime& runtime, io::Console& console, std::string command, Attend attend);
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  runtime::Runtime& runtime() const { return runtime_; }
  runtime::Platform& platform() const { return runtime_.platform(); }
  io::Console& console() const { return console_; }
  const std::string& command() const { return command_; }
  run::Ending attend(std::unique_ptr<runtime::Execution> execution) const;

  // Makes the store if there is none yet. Fails with `unsupported_schema` if its file is something else.
  const Shelf& shelf();
  // Unix seconds.
  double now() const;

  // As `load_environment`. From then on the provider's key counts as a secret, whatever its name.
  Environment read_environment(const std::string& path);
  std::shared_ptr<Executor> make_executor(const Environment& environment) const;
  // One that no run uses, for asking what would run a requirement. It remembers the answers, so a command
  // must give it just one environment.
  Executor& idle_executor(const Environment& environment);
  // From the working folder.
  std::string absolute(const std::string& path) const;

 private:
  runtime::Runtime& runtime_;
  io::Console& console_;
  std::string command_;
  Attend attend_;
  config::Configuration configuration_;
  run::Secrets secrets_{configuration_};
  std::optional<Shelf> shelf_;
  std::shared_ptr<Executor> idle_executor_;
};

}  // namespace nexa::open
