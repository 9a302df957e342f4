// What runs inside a worker.

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <utility>

#include "io/files.h"
#include "open/execute/failures.h"
#include "open/execute/nexa_candidate.h"
#include "open/execute/worker.h"
#include "support/unicode.h"
#include "value/display.h"
#include "value/json.h"
#include "value/meter.h"

namespace nexa::open {
namespace {

constexpr std::size_t longest_message = 2000;

void send(const std::string& line) {
  if (io::write_all(STDOUT_FILENO, line + "\n")) ::_exit(1);
}

// Ends the process where the input ends.
std::string receive(std::string& unread) {
  std::array<char, 65536> buffer;
  std::size_t end = unread.find('\n');
  while (end == std::string::npos) {
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count <= 0) ::_exit(0);
    unread.append(buffer.data(), count);
    end = unread.find('\n', unread.size() - count);
  }
  std::string line = unread.substr(0, end);
  unread.erase(0, end + 1);
  return line;
}

// One call of `solve`, on globals and a fiber of its own.
class Call final : public vm::Host {
 public:
  explicit Call(const ExecutionLimits& limits) : limits_{limits} { current = this; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() override { current = nullptr; }

  Value answer(const NexaCandidate& candidate, std::string_view inputs_json) {
    if (candidate.problem()) return reply_with({"invalid_implementation", *candidate.problem()});
    meter::start({.fuel = limits_.fuel, .memory_bytes = limits_.memory_mb << 20, .on_exhausted = give_up});
    const vm::Completion completion = run(candidate, parse_json(inputs_json));
    // Still under the meter: a value that shares its parts can be far longer as text.
    Value reply = completion.failed || completion.value.is(Tag::Err) ? describe_error(completion.value)
                                                                     : describe_result(completion.value);
    meter::stop();
    return reply;
  }

  void print(std::string_view text) override {
    make_room_for(text);
    log_ += text;
  }

  void warn(const Location& /*location*/, std::string_view message) override {
    print(fmt::format("{}\n", message));
  }

 private:
  vm::Completion run(const NexaCandidate& candidate, Value inputs) {
    vm::Instance instance{candidate.bytecode()};
    vm::Fiber fiber{instance, *this};
    const Value entry =
        vm::make_function("solve", [&](vm::Fiber& caller, const std::vector<Value>& /*none*/) {
          return caller.call(instance.declared("solve").value(), {std::move(inputs)});
        });
    fiber.start(instance.run_function(fiber, entry));
    std::int64_t turns = std::numeric_limits<std::int64_t>::max();
    if (fiber.run(turns) != vm::Pause::Finished)
      end_with({"candidate_failed", "it waits for something outside"});
    return fiber.completion();
  }

  Value describe_result(const Value& result) {
    try {
      const std::string text = to_json(result);
      make_room_for(text);
      return make_map({{"log", log_}, {"output_json", text}});
    } catch (const Raised& raised) {
      return reply_with({"invalid_result", "its result is not JSON: " + raised.error.as_error().message});
    }
  }

  Value describe_error(const Value& thrown) {
    if (!thrown.is(Tag::Error)) return reply_with({"candidate_failed", "it returned " + abbreviate(thrown)});
    const Error& error = thrown.as_error();
    const std::string place =
        error.trace.empty() ? "" : fmt::format(" at line {}", error.trace.front().location.line);
    const std::string message = repair_utf8(error.message.substr(0, longest_message));
    return reply_with({"candidate_failed", fmt::format("{}{}: {}", error.kind, place, message)});
  }

  void make_room_for(std::string_view text) const {
    if (std::cmp_greater(log_.size() + text.size(), limits_.output_bytes)) end_with(too_much_output(limits_));
  }

  Value reply_with(const CandidateFailure& failure) const {
    return make_map({{"log", log_}, {"code", failure.code}, {"message", failure.message}});
  }

  [[noreturn]] void end_with(const CandidateFailure& failure) const {
    meter::stop();
    Value reply = reply_with(failure);
    reply.own_map().set("is_last", true);
    send(to_json(reply));
    ::_exit(0);
  }

  static void give_up(meter::Resource resource) {
    const ExecutionLimits& limits = current->limits_;
    if (resource == meter::Resource::Fuel) {
      current->end_with({"fuel_exhausted", fmt::format("it needs more than {} units of fuel", limits.fuel)});
    }
    current->end_with({"memory_limit", fmt::format("it needs more than {} MiB, or its calls nest too deeply",
                                                   limits.memory_mb)});
  }

  // For `give_up`, which the allocator may call.
  static inline const Call* current = nullptr;

  ExecutionLimits limits_;
  std::string log_;
};

}  // namespace

void serve_as_worker() {
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  send("");

  std::string unread;
  const Value setup = parse_json(receive(unread));
  const ExecutionLimits limits{.memory_mb = member(setup, "memory_mb").as_int(),
                               .output_bytes = member(setup, "output_bytes").as_int(),
                               .fuel = member(setup, "fuel").as_int()};
  const NexaCandidate candidate{member_text(setup, "body")};
  while (true) send(to_json(Call{limits}.answer(candidate, receive(unread))));
}

}  // namespace nexa::open
