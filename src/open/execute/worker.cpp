#include "open/execute/worker.h"

#include <utility>

#include "open/base/failure.h"
#include "open/execute/children.h"
#include "open/execute/failures.h"
#include "value/json.h"

namespace nexa::open {
namespace {

constexpr double start_patience_seconds = 60;

}  // namespace

Worker::Worker(Children& children, std::string_view body, const ExecutionLimits& limits)
    : children_{children}, body_{body}, limits_{limits} {
  io::ProcessRequest request{.arguments = {"/proc/self/exe", std::string{worker_argument}}};
  for (std::string& variable : io::current_environment()) {
    if (variable.starts_with("LD_LIBRARY_PATH=")) request.environment.push_back(std::move(variable));
  }
  request.on_data = [this](io::Stream from, std::string_view bytes) {
    if (from == io::Stream::Output) received_ += bytes;
  };
  request.on_exit = [this](io::ProcessExit /*exit*/) { has_exited_ = true; };
  process_ = children_.start(std::move(request));

  const Value setup = make_map({{"body", body},
                                {"fuel", limits.fuel},
                                {"memory_mb", limits.memory_mb},
                                {"output_bytes", limits.output_bytes}});
  process_->write(io::Stream::Input, to_json(setup) + "\n");
  // It greets before it reads the body, so that its own failure is never held against a candidate.
  children_.wait_until([this] { return has_exited_ || !received_.empty(); }, start_patience_seconds);
  if (received_ != "\n")
    fail("executor_unavailable", "the process that runs `nexa` candidates does not start");
  received_.clear();
}

Worker::~Worker() = default;

Solution Worker::solve(std::string_view inputs_json) {
  process_->write(io::Stream::Input, std::string{inputs_json} + "\n");
  if (!children_.wait_until([this] { return has_exited_ || received_.ends_with('\n'); }, limits_.seconds)) {
    process_.reset();
    return {.failure = out_of_time(limits_)};
  }
  const std::optional<Value> reply = try_parse_json(std::exchange(received_, {}));
  if (!reply) return {.failure = CandidateFailure{"candidate_failed", "its process ended without an answer"}};

  Solution solution{.output_json = std::string{member_text(*reply, "output_json")},
                    .log = std::string{member_text(*reply, "log")}};
  if (const std::string_view code = member_text(*reply, "code"); !code.empty()) {
    solution.failure = {std::string{code}, std::string{member_text(*reply, "message")}};
    if (member(*reply, "is_last").is(Tag::Bool)) process_.reset();
  }
  return solution;
}

}  // namespace nexa::open
