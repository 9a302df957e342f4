#pragma once

#include <memory>

#include "cli/session.h"
#include "runtime/invocation.h"

// From the command line's FILE, `--input` and `--harness` to a program.
namespace nexa::cli {

runtime::TextInputs parse_inputs(const Options& options);

// It may have errors.
std::shared_ptr<const runtime::Program> load(Session& session);
// Shows its warnings, and refuses it if it has errors.
std::shared_ptr<const runtime::Program> load_runnable(Session& session);

void show_diagnostics(Session& session, const runtime::Program& program);

}  // namespace nexa::cli
