#pragma once

#include <string>

#include "cli/grammar.h"
#include "run/budget.h"

// Options that several commands on runs share.
namespace nexa::cli {

// An Open Program may be allowed no model request at all.
void add_limits(Grammar& grammar, run::Limits& limits, bool may_be_open = false);
Option& add_new(Grammar& grammar, bool& start_anew);

// `--json`, `--store` and RUN.
struct OneRun {
  std::string run;

  void declare(Grammar& grammar);
};

}  // namespace nexa::cli
