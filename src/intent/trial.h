#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/program.h"
#include "intent/phrases.h"
#include "run/task.h"

namespace nexa::intent {

// From the best to the worst.
enum class Status : std::uint8_t { Pass, Skip, Fail, Error };
std::string_view name_of(Status status);

struct Verdict {
  Status status = Status::Pass;
  // Why it did not pass.
  std::string message;
};

// For each feature, the agent that it is tried on: the first that implements it, or else supports it, or
// null.
std::vector<const ast::Agent*> agents_of(const Document& document, const CheckedProgram& program);

// One scenario on one agent.
class Trial {
 public:
  struct Check {
    std::string text;
    std::vector<Step> steps;
    // Nothing until it is known.
    std::optional<Verdict> verdict;
  };

  // `agent` is null for a feature that has none.
  Trial(const Scenario& scenario, const Glossary& glossary, const ast::Agent* agent);

  // If not, every check has its verdict.
  bool needs_run() const;
  // The entry of that run. It asks the agent once, and gives the checks their verdicts.
  vm::Routine<Value> play(run::Task& task);
  // Gives this verdict to the checks that have none.
  void settle(const Verdict& verdict);

  const std::vector<Check>& checks() const { return checks_; }
  // Empty until the agent has answered.
  const std::string& output() const { return output_; }

 private:
  vm::Routine<Value> ask_and_check(run::Task& task);
  vm::Routine<Verdict> judge(vm::Fiber& fiber, const Step& step);
  Verdict test(vm::Fiber& fiber, const Step& step) const;
  Verdict test_protocol(vm::Fiber& fiber, std::string_view name) const;

  const ast::Agent* agent_;
  std::string input_;
  std::string output_;
  std::vector<Check> checks_;
};

}  // namespace nexa::intent
