#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/program.h"
#include "run/budget.h"

namespace nexa::cli {

// All that a command line can say. Each command reads its own part.
struct Options {
  // The whole line, for telling the user what to type next.
  std::vector<std::string> words;
  bool json = false;
  std::string store;

  std::string file;
  // Each is `NAME=TEXT`.
  std::vector<std::string> inputs;
  HarnessMode harness = HarnessMode::Warn;
  bool deny_warnings = false;
  bool lists_effects = false;
  std::optional<std::string> id;
  bool start_anew = false;
  run::Limits limits;
  bool record = false;
  // `[HOST:]PORT`.
  std::optional<std::string> http_address;

  std::string agent;
  std::optional<std::string> task;
  std::optional<std::string> approved_call;
  std::optional<std::string> denied_call;
  double agent_timeout_seconds = 300;
  std::int64_t max_tool_calls = 20;

  std::string run;
  std::optional<std::string> item;
  bool all = false;
  bool no_resume = false;
  std::optional<std::string> with_file;
  std::optional<std::string> arguments;
  std::string reason;
  std::optional<std::string> result;
  std::optional<std::string> error;
  bool retry = false;
  std::string signal_name;
  std::string signal_data = "null";

  std::optional<std::string> status;
  std::optional<std::size_t> most_rows;
  std::string older_than;
};

}  // namespace nexa::cli
