#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Runs candidates and repository cases. Nothing here is given an expected value: the caller compares.
//
// Calls block, and only text goes in and out, so an executor may be used by one offloaded job at a time.
namespace nexa::open {

// For each execution.
struct ExecutionLimits {
  std::int64_t memory_mb = 128;
  std::int64_t pids = 64;
  double seconds = 30;
  std::int64_t output_bytes = std::int64_t{1} << 20;
  std::int64_t fuel = 50'000'000;
};

inline constexpr std::string_view default_python = "/usr/bin/python3";

struct ExecutorSettings {
  // For `"executor": "oci"` and `--docker-context`.
  bool wants_container = false;
  // Empty if the environment names none.
  std::string image;
  std::string python{default_python};
  ExecutionLimits limits;
  // The project's folder, the store and the environment file. No sandbox shows them, even under /usr.
  std::vector<std::string> private_paths;
};

// Why an execution counts against its candidate.
struct CandidateFailure {
  // `candidate_failed`, `execution_timeout`, `output_limit`, `input_limit`, `missing_result`,
  // `invalid_result`, `invalid_implementation`, `fuel_exhausted` or `memory_limit`.
  std::string code;
  std::string message;
};

struct Solution {
  std::optional<CandidateFailure> failure;
  // Canonical JSON. The caller checks its type.
  std::string output_json;
  // What the candidate printed, and its error. Valid UTF-8.
  std::string log;
};

struct RepositoryFile {
  // Relative, and already known to be safe.
  std::string path;
  std::string content;
  unsigned mode = 0644;
};

struct CommandResult {
  std::optional<CandidateFailure> failure;
  // 128 plus the number of a signal that ended it.
  int exit_code = 0;
  // Standard output and error, merged. Bytes that are not UTF-8 are replaced, and `is_text` is then false.
  std::string output;
  bool is_text = true;
};

// Each call throws a Failure with the code `executor_unavailable` if the execution cannot be set up, which
// says nothing about the candidate. When a call returns, no process of a sandbox is left.
class Executor {
 public:
  explicit Executor(ExecutorSettings settings);
  ~Executor();

  // Calls `solve(inputs)` afresh. `kind` is `value`, `python` or `nexa`. A `nexa` body is compiled once for
  // as long as the same one is given, so keep the executor between cases.
  Solution solve(std::string_view kind, std::string_view body, std::string_view inputs_json);

  // Runs the command in /tmp/repository, which holds those files.
  CommandResult run_in_repository(const std::vector<RepositoryFile>& files,
                                  const std::vector<std::string>& command, std::string_view input);

  // The `executor` field of an evidence record, as canonical JSON: for a candidate of that kind, and for a
  // repository case. Asking for Python's version takes one process, the first time.
  std::string record_for(std::string_view kind);
  std::string record_for_repository();

  // From any thread, when nobody wants the answers any more: executions soon end as if out of time.
  void abandon();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// What `check` reports as `invalid_implementation` for a `python` or `nexa` body, or nothing. It runs none of
// the body. A Python body passes if there is no Python to parse it.
std::optional<std::string> find_implementation_problem(std::string_view kind, std::string_view body);

// Tells a model how to write a `nexa` body.
std::string_view nexa_language_guide();

}  // namespace nexa::open
