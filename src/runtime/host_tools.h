#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "run/effect.h"
#include "runtime/execution.h"

namespace nexa::runtime {

// A function of the embedding program, as the body of a tool. It takes the place of the body of the Nexa
// program's tool of that name, which may be declared without one: `tool refund { description: "..." }`.
struct HostTool {
  // Gets a map of arguments, and a key that is the same on each attempt of one call. It runs on the loop's
  // thread, and settles once, at once or later. Raising an error settles it as Failed.
  using Function =
      std::function<io::Pending(const Value& arguments, std::string_view key, run::Settle settle)>;

  std::string name;
  // For a tool that the program does not describe.
  std::string description;
  // A JSON Schema, as text. For a tool to which the program gives no body of its own.
  std::string parameters = R"({"type": "object"})";
  // Read, KeyedWrite or Write. A write that settles as Unknown, or whose process dies, is never just
  // repeated.
  EffectClass effect = EffectClass::Write;
  bool requires_approval = false;
  Function body;
  // Optional. After an unknown outcome, it succeeds with the call's result, or with null if it never
  // happened.
  Function reconcile;
  // For how long a null from `reconcile` does not count yet.
  std::optional<double> settle_seconds;
};

// For a function that need not wait.
HostTool::Function immediate(std::function<Value(const Value& arguments)> function);

// The tools that one program lends to its runs:
//
//   auto execution = runtime.start(program, tools.lend_to(invoke_main(*program, {})), options, console);
//   tools.serve(*execution);
//
// Such a run is resumed by starting it again under its id, or with `ResumeOptions::has_host`.
class HostTools {
 public:
  // `nexa approve` and its like say that the run "goes on from HOST".
  explicit HostTools(std::string host) : host_{std::move(host)} {}

  void add(HostTool tool);
  // The invocation, with the tools' descriptions.
  Value lend_to(Value invocation) const;
  // Before the execution starts. This object outlives it.
  void serve(Execution& execution) const;

 private:
  std::string host_;
  std::map<std::string, HostTool, std::less<>> tools_;
};

}  // namespace nexa::runtime
