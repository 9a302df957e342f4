#include "open/execute/executor.h"

#include <atomic>
#include <cmath>
#include <utility>

#include "open/base/canonical.h"
#include "open/base/failure.h"
#include "open/execute/bubblewrap.h"
#include "open/execute/children.h"
#include "open/execute/nexa_candidate.h"
#include "open/execute/python_syntax.h"
#include "open/execute/worker.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::open {
namespace {

constexpr std::size_t most_candidate_bytes = std::size_t{1} << 20;
constexpr std::size_t most_repository_bytes = std::size_t{32} << 20;

CandidateFailure too_much_input(std::string_view what, std::size_t most_bytes) {
  return {"input_limit", fmt::format("{} are over {} MiB together", what, most_bytes >> 20)};
}

Solution make_canonical(Solution solution) {
  if (solution.failure) return solution;
  const std::string text = std::exchange(solution.output_json, {});
  if (const std::optional<Value> value = find_invalid_utf8(text) ? std::nullopt : try_parse_data(text)) {
    solution.output_json = canonical_json(*value);
  } else {
    solution.failure = {"invalid_result", "its result is not JSON, or is nested too deeply"};
  }
  return solution;
}

}  // namespace

struct Executor::State {
  ExecutorSettings settings;
  std::atomic<bool> is_abandoned = false;
  std::optional<Children> started_children;
  std::optional<Worker> worker;
  std::string known_python_version;

  Children& children() {
    return started_children ? *started_children : started_children.emplace(&is_abandoned);
  }

  void refuse_container() const {
    if (settings.wants_container) {
      fail("executor_unavailable",
           "this build has no `oci` executor; leave out `executor` and `--docker-context` to use bubblewrap");
    }
  }

  const std::string& python_version() {
    if (known_python_version.empty())
      known_python_version = bubblewrap::ask_python_version(children(), settings);
    return known_python_version;
  }

  Solution solve_in_worker(std::string_view body, std::string_view inputs_json) {
    if (!worker || !worker->can_run(body)) worker.emplace(children(), body, settings.limits);
    // Inside JSON, a line break is only ever layout.
    return worker->solve(replace_all(inputs_json, "\n", " "));
  }

  std::string record(std::string_view backend, std::string_view runtime) const {
    const ExecutionLimits& limits = settings.limits;
    const bool is_whole = std::trunc(limits.seconds) == limits.seconds;
    const Value seconds = is_whole ? Value{static_cast<std::int64_t>(limits.seconds)} : Value{limits.seconds};
    return canonical_json(
        make_map({{"backend", backend},
                  {"runtime", runtime},
                  {"image_requested", settings.image.empty() ? Value{} : Value{settings.image}},
                  {"image_honoured", false},
                  {"limits", make_map({{"memory_mb", limits.memory_mb},
                                       {"pids", limits.pids},
                                       {"seconds", seconds},
                                       {"output_bytes", limits.output_bytes},
                                       {"fuel", limits.fuel}})}}));
  }
};

Executor::Executor(ExecutorSettings settings) : state_{std::make_unique<State>()} {
  state_->settings = std::move(settings);
}

Executor::~Executor() = default;

void Executor::abandon() {
  state_->is_abandoned = true;
}

Solution Executor::solve(std::string_view kind, std::string_view body, std::string_view inputs_json) {
  if (kind == "value") return make_canonical({.output_json = std::string{body}});
  if (kind == "python") state_->refuse_container();
  if (body.size() + inputs_json.size() > most_candidate_bytes) {
    return {.failure = too_much_input("its code and inputs", most_candidate_bytes)};
  }
  if (kind == "nexa") return make_canonical(state_->solve_in_worker(body, inputs_json));
  return make_canonical(bubblewrap::solve(state_->children(), state_->settings, body, inputs_json));
}

CommandResult Executor::run_in_repository(const std::vector<RepositoryFile>& files,
                                          const std::vector<std::string>& command, std::string_view input) {
  state_->refuse_container();
  std::size_t bytes = input.size();
  for (const RepositoryFile& file : files) bytes += file.content.size();
  if (bytes > most_repository_bytes) {
    return {.failure = too_much_input("the patched files and the input", most_repository_bytes)};
  }
  return bubblewrap::run_in_repository(state_->children(), state_->settings, files, command, input);
}

std::string Executor::record_for(std::string_view kind) {
  if (kind == "value") return state_->record("none", "");
  if (kind == "nexa") return state_->record("vm", "Nexa " NEXA_VERSION);
  if (state_->settings.wants_container) return state_->record("oci", "");
  return state_->record("bwrap", state_->python_version());
}

std::string Executor::record_for_repository() {
  if (state_->settings.wants_container || bubblewrap::has_python(state_->settings))
    return record_for("python");
  return state_->record("bwrap", "");
}

std::optional<std::string> find_implementation_problem(std::string_view kind, std::string_view body) {
  if (kind == "nexa") return NexaCandidate{body}.problem();
  if (kind != "python") return std::nullopt;
  const std::string problem = find_python_problems({&body, 1}).front();
  return problem.empty() ? std::nullopt : std::optional{problem};
}

}  // namespace nexa::open
