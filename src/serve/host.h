#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/console.h"
#include "runtime/runtime.h"

namespace nexa::serve {

// What a server needs of the command that starts it.
struct Host {
  runtime::Runtime& runtime;
  // Gets what programs print, and what goes wrong.
  io::Console& log;
  // For each run.
  run::Limits limits;
  // Where a stored run stands, in words that end with the command to type next.
  std::function<std::string(const std::string& run_id, const run::Report&)> advise;
};

// As one line of error output, whatever a client has put into it.
void log_line(const Host& host, std::string_view text);

}  // namespace nexa::serve
