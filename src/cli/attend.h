#pragma once

#include <memory>

#include "cli/session.h"

namespace nexa::cli {

struct Attended {
  // Holds the program that the ending's values belong to.
  std::unique_ptr<runtime::Execution> execution;
  run::Ending ending;
  // The signal that parked it, or 0.
  int signal = 0;
  // Ctrl-C was pressed.
  bool was_interrupted = false;
};

// Turns the loop until the run ends or must wait. Meanwhile Ctrl-C cancels it, SIGTERM and SIGHUP park it,
// and a terminal shows its progress.
Attended attend(Session& session, std::unique_ptr<runtime::Execution> execution);

int exit_code_of(const Attended& attended);
// Shows the result, or what went wrong and what to type next. With `--json` it gives the object to print.
Value explain(Session& session, const Attended& attended);

// All three, for a command that deals with one run.
int attend_and_explain(Session& session, std::unique_ptr<runtime::Execution> execution);

}  // namespace nexa::cli
