#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/session.h"
#include "runtime/invocation.h"

// From the command line's FILE, `--input` and `--harness` to a program.
namespace nexa::cli {

struct ProgramOptions {
  std::string file;
  // Each is `NAME=TEXT`.
  std::vector<std::string> inputs;
  std::string harness = "warn";

  // All three. The others are for a command that takes only some.
  void declare(Grammar& grammar);
  void add_file(Grammar& grammar);
  void add_harness(Grammar& grammar);
};

runtime::TextInputs parse_inputs(const ProgramOptions& options);

// It may have errors.
std::shared_ptr<const runtime::Program> load(Session& session, const ProgramOptions& options);
// Shows its warnings, and refuses it if it has errors.
std::shared_ptr<const runtime::Program> load_runnable(Session& session, const ProgramOptions& options);

void show_diagnostics(Session& session, const runtime::Program& program);

}  // namespace nexa::cli
