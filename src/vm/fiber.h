#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/location.h"
#include "value/objects.h"
#include "vm/routine.h"

namespace nexa::vm {

class Instance;
class Machine;

// Whoever runs a fiber. The VM itself does no input or output.
class Host {
 public:
  virtual ~Host() = default;

  virtual void print(std::string_view text) = 0;
  // One line for standard error.
  virtual void warn(const Location& location, std::string_view message) = 0;
};

// Why a fiber gave control back.
enum class Pause : std::uint8_t { Finished, Parked, OutOfTurns };

// One thread of Nexa code, as plain data: values, frames and waiting routines.
class Fiber {
 public:
  Fiber(Instance& instance, Host& host);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  // Runs no Nexa code, wherever the fiber stands.
  ~Fiber();

  // For the host.

  // Gives the fiber its work. Nothing runs yet.
  void start(Routine<Value> root);
  // Goes on from where it stands. Each pass of a loop and each call of a Nexa function is a turn, and takes
  // one from `turns` as it begins. Building a struct with defaults or invariants is a call, and so is
  // checking its invariants again. Faults pass through as C++ exceptions, and the fiber is then only fit to
  // be destroyed.
  Pause run(std::int64_t& turns);
  // Once it has finished.
  const Completion& completion() const;

  // Has the fiber raise this stop at its next turn, unless it is taken first.
  void interrupt(Value stop);
  std::optional<Value> take_interruption();

  // For routines.

  // Calls any callable value. `named` is null or a map of named arguments.
  Routine<Value> call(Value callee, std::vector<Value> arguments = {}, Value named = {});
  Routine<Completion> try_call(Value callee, std::vector<Value> arguments = {}, Value named = {});
  // The library must have that method for the receiver's type, and it must not change its receiver.
  Routine<Value> call_method(Value receiver, std::string_view name, std::vector<Value> arguments,
                             Value named = {});
  // Makes `run` return Parked. The routine goes on when `run` is next called.
  Routine<> park();

  Instance& instance() const { return instance_; }
  Host& host() const { return host_; }
  // Of the innermost Nexa code, or no place.
  Location location() const;
  // Whether it is inside a `defer`, `errdefer` or `finally` that runs because of an error or a stop.
  bool is_cleaning_up() const;
  // A slot that belongs to the innermost call of a flow, or else to the fiber. It starts as null; the agent
  // layer keeps reflections and hooks there.
  Value& flow_state();

  // For the VM alone.
  Machine& machine() const { return *machine_; }

 private:
  Instance& instance_;
  Host& host_;
  std::unique_ptr<Machine> machine_;
};

// A function value made of native code and whatever that captures.
Value make_function(std::string name, std::function<Routine<Value>(Fiber&, std::vector<Value>)> body);

// `display`, but a Python object is asked for its text.
Routine<std::string> display_text(Fiber& fiber, Value value);

}  // namespace nexa::vm
