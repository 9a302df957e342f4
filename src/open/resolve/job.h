#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "open/resolve/resolution.h"

namespace nexa::open {

struct Plan {
  // What each goal is given besides `input`.
  enum class Extras : std::uint8_t { Nothing, Dependencies, DependenciesAndEvidence };

  // Each comes after those that it depends on.
  std::vector<Step> steps;
  Value input = make_map();
  Extras extras = Extras::Nothing;
  // The accepted results of the other goals that the steps depend on, by name.
  std::map<std::string, Value, std::less<>> known;
};

// Resolves goals in one ordinary run, until one of them is not accepted.
class Job {
 public:
  // The first three outlive it. The same id must always come with the same plan and environment.
  Job(Workshop& workshop, const Environment& environment, Budget& budget, Plan plan, std::string run_id);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // Starts the run, goes on with it, or replays it if it has ended. The job outlives the execution.
  // `program_path` is absolute. Fails with `operation_busy` if another process has the run.
  std::unique_ptr<runtime::Execution> begin(const std::string& program_path);
  // Gives a result for each step that was reached, and takes what was spent off the budget.
  // Fails with `interrupted` if the run has not ended.
  std::vector<Value> conclude(const run::Ending& ending);
  // Both, with the loop turned in between.
  std::vector<Value> attend(const std::string& program_path);

  // Stores the evidence of a candidate whose judging was cut short.
  void file_leftovers(Shelf::Edits& edits) const;

 private:
  vm::Routine<Value> run_steps(run::Task& task);
  Value inputs_for(const Step& step) const;
  run::Limits limits_after(io::Duration time_at_work);
  void end_step(const run::Usage& usage);

  Workshop& workshop_;
  const Environment& environment_;
  Budget& budget_;
  Plan plan_;
  std::string run_id_;

  std::vector<Value> results_;
  // Of the step under way, or else of the last.
  std::optional<Resolution> resolution_;
  bool is_in_step_ = false;
  run::Usage usage_before_step_;
};

}  // namespace nexa::open
