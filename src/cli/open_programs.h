#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/open_options.h"
#include "open/patch/proposal.h"

// What `check`, `build` and `run` do with an Open Program.
namespace nexa::cli {

struct OpenRunOptions {
  OrderOptions order;
  std::optional<std::string> goal;
  std::optional<std::string> repository;
  // All but its repository.
  open::ChangeRequest change{.event = "change_request"};

  void declare(Grammar& grammar);
  bool is_given() const { return order.is_given() || goal || repository; }
};

int check_open_program(Session& session, const std::string& file);
int build_open_program(Session& session, const std::string& file, const OrderOptions& options,
                       const run::Limits& limits);
// `inputs` are the values of `--input`.
int run_open_program(Session& session, const std::string& file, const OpenRunOptions& options,
                     const std::vector<std::string>& inputs, const run::Limits& limits);

}  // namespace nexa::cli
