#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "check/program.h"
#include "vm/fiber.h"
#include "vm/library.h"

namespace nexa::vm {

// Bytecode and constants. Never changes, apart from caches, and serves any number of runs on one thread.
class Program;
struct Segment;

// The program must have no errors, and it and the library must outlive the result. A construct whose
// intrinsic the library lacks is reported as an error in the program's diagnostics, and the result is null.
std::shared_ptr<const Program> compile(CheckedProgram& checked, const Library& library);

// One run's globals and declared values. Its fibers share it, and it outlives them.
class Instance {
 public:
  explicit Instance(std::shared_ptr<const Program> program);
  ~Instance();

  // Each of these runs the top-level statements, then its entry, then the top-level `defer`s.
  // Only one is ever called on an instance. The globals stay readable afterwards.

  // `inputs` is a map. It binds the parameters of `main`, and the rest become globals.
  Routine<Value> run_main(Fiber& fiber, Value inputs);
  Routine<Value> run_test(Fiber& fiber, std::size_t test_index);
  // Calls `entry` with no arguments.
  Routine<Value> run_function(Fiber& fiber, Value entry);

  // The flow, function, tool or agent of that name. The last two exist once the top level has begun.
  std::optional<Value> declared(std::string_view name) const;

  const Library& library() const;
  // As a function value. The library must have a function of that name.
  Value builtin_function(std::string_view name) const;

  // For the VM alone.
  const Program& program() const { return *program_; }
  Segment& globals() const { return *globals_; }

 private:
  std::shared_ptr<const Program> program_;
  // The registers of the top level's code.
  std::unique_ptr<Segment> globals_;
};

}  // namespace nexa::vm
