#include "open/resolve/trials.h"

#include <exception>
#include <functional>
#include <optional>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/patch/patch.h"
#include "open/source/types.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::open {
namespace {

constexpr Declaration executing{"open.execute", "", "Runs a candidate on its inputs.", EffectClass::Read};
constexpr Declaration checking{"open.check", "", "Runs the cases of a check.", EffectClass::Read};

constexpr std::size_t log_characters = 2000;
constexpr std::size_t output_characters = 512;

// A verdict as text, since it is reached on another thread.
struct Report {
  // Empty if the candidate passed.
  std::string fault;
  std::string log;
  std::string executor;
  std::vector<std::string> outputs;
};

using Work = std::function<Report(Executor&)>;
// Runs on the loop, where it may look at values.
using Afterthought = std::function<void(Report&)>;

std::size_t offset_of_character(std::string_view text, std::size_t count) {
  std::size_t offset = 0;
  for (; count > 0 && offset < text.size(); --count) next_code_point(text, offset);
  return offset;
}

std::string_view last_characters(std::string_view text, std::size_t count) {
  const std::size_t length = count_code_points(text);
  return length <= count ? text : text.substr(offset_of_character(text, length - count));
}

std::string describe(const CandidateFailure& failure) {
  return fmt::format("{}: {}", failure.code, failure.message);
}

run::Outcome outcome_of(const Report& report) {
  std::string detail = report.fault;
  if (!detail.empty() && !report.log.empty())
    detail += fmt::format("\n{}", last_characters(report.log, log_characters));
  return run::Succeeded{make_map({{"passed", report.fault.empty()},
                                  {"detail", repair_utf8(std::move(detail))},
                                  {"outputs", make_text_list(report.outputs)},
                                  {"executor", parse_json(report.executor)}})};
}

// Keeps the loop free for deadlines and cancellation while an executor blocks.
class Offloaded final : public io::Activity {
 public:
  Offloaded(const Bench& bench, Work work, Afterthought afterthought, run::Settle settle)
      : executor_{bench.executor} {
    const auto done = [this, afterthought = std::move(afterthought), settle = std::move(settle)] {
      is_done_ = true;
      if (const std::optional<Failure>& failure = result_->failure)
        return settle(blocked_by(failure->code(), failure->what()));
      if (afterthought) afterthought(result_->report);
      settle(outcome_of(result_->report));
    };
    pending_ = bench.task.world().loop.offload(
        [result = result_, executor = executor_, work = std::move(work)] {
          try {
            result->report = work(*executor);
          } catch (const Failure& failure) {
            result->failure.emplace(failure);
          } catch (const std::exception& failure) {
            result->failure.emplace("executor_unavailable", failure.what());
          }
        },
        done);
  }
  ~Offloaded() override {
    if (!is_done_) executor_->abandon();
  }

 private:
  struct Result {
    Report report;
    std::optional<Failure> failure;
  };

  std::shared_ptr<Executor> executor_;
  std::shared_ptr<Result> result_ = std::make_shared<Result>();
  bool is_done_ = false;
  io::Pending pending_;
};

// `plan` is called only live.
vm::Routine<Verdict> perform_trial(const Bench& bench, const Declaration& declaration, Value arguments,
                                   const std::function<Work()>& plan, const Afterthought& afterthought) {
  run::Effect effect{.declaration = &declaration, .arguments = std::move(arguments)};
  effect.start = [&](const run::Attempt&, run::Settle settle) -> io::Pending {
    return std::make_unique<Offloaded>(bench, plan(), afterthought, std::move(settle));
  };
  const Value found = co_await perform_or_block(bench.task, std::move(effect));
  co_return Verdict{member_flag(found, "passed"), std::string{member_text(found, "detail")},
                    member(found, "executor"), texts_of(member(found, "outputs"))};
}

std::string find_type_fault(const Trial& trial, const Value& output) {
  if (trial.goal.return_type == "Patch") {
    const std::optional<CandidateFailure> problem = find_patch_problem(output, trial.inputs);
    return problem ? describe(*problem) : "";
  }
  if (has_type(output, trial.goal.return_type)) return "";
  return fmt::format("type_mismatch: the result is no {}", trial.goal.return_type);
}

Work plan_output_cases(const Implementation& implementation, const Check& check) {
  std::vector<std::pair<std::string, std::string>> cases;
  cases.reserve(check.output_cases.size());
  for (const auto& [input, expected] : check.output_cases)
    cases.emplace_back(canonical_json(input), expected);
  return [implementation, cases = std::move(cases)](Executor& executor) {
    Report report;
    for (std::size_t index = 0; index < cases.size() && report.fault.empty(); ++index) {
      const auto& [input, expected] = cases[index];
      const Solution solution = executor.solve(implementation.kind, implementation.body, input);
      // Not even how it failed: a candidate could spell the case's input out in an error.
      if (solution.failure || solution.output_json != expected)
        report.fault = fmt::format("case {} failed", index);
    }
    report.executor = executor.record_for(implementation.kind);
    return report;
  };
}

Work plan_repository_cases(std::vector<RepositoryFile> files, const Check& check) {
  return [files = std::move(files), cases = check.repository_cases](Executor& executor) {
    Report report;
    for (std::size_t index = 0; index < cases.size() && report.fault.empty(); ++index) {
      const RepositoryCase& given = cases[index];
      const CommandResult result = executor.run_in_repository(files, given.argv, given.input_text);
      if (result.failure) {
        report.fault = fmt::format("case {} failed: {}", index, describe(*result.failure));
      } else if (result.exit_code != given.expected_exit || !result.is_text ||
                 result.output != given.expected_output) {
        report.fault =
            fmt::format("case {} failed: exit code {}, output: {}", index, result.exit_code,
                        result.output.substr(0, offset_of_character(result.output, output_characters)));
      }
      report.outputs.push_back(result.output);
    }
    report.executor = executor.record_for_repository();
    return report;
  };
}

}  // namespace

vm::Routine<Verdict> try_on_inputs(const Bench& bench, const Trial& trial) {
  const std::function<Work()> plan = [&]() -> Work {
    return
        [implementation = trial.implementation, inputs = canonical_json(trial.inputs)](Executor& executor) {
          Solution solution = executor.solve(implementation.kind, implementation.body, inputs);
          Report report{.log = std::move(solution.log), .executor = executor.record_for(implementation.kind)};
          if (solution.failure) {
            report.fault = describe(*solution.failure);
          } else {
            report.outputs.push_back(std::move(solution.output_json));
          }
          return report;
        };
  };
  const Afterthought check_type = [&](Report& report) {
    if (report.fault.empty()) report.fault = find_type_fault(trial, parse_json(report.outputs.front()));
  };
  Value arguments = make_map({{"goal", trial.goal.name}, {"kind", trial.implementation.kind}});
  co_return co_await perform_trial(bench, executing, std::move(arguments), plan, check_type);
}

vm::Routine<Verdict> try_check(const Bench& bench, const Trial& trial, const Check& check,
                               const Value& output) {
  const std::function<Work()> plan = [&] {
    return check.repository_cases.empty() ? plan_output_cases(trial.implementation, check)
                                          : plan_repository_cases(patched_files(output, trial.inputs), check);
  };
  const Afterthought nothing;
  Value arguments = make_map({{"goal", trial.goal.name}, {"check", check.name}});
  co_return co_await perform_trial(bench, checking, std::move(arguments), plan, nothing);
}

}  // namespace nexa::open
