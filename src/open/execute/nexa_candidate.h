#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "check/program.h"
#include "vm/instance.h"

namespace nexa::open {

// A `nexa` body, compiled against builtins that reach nothing outside.
class NexaCandidate {
 public:
  explicit NexaCandidate(std::string_view body);

  // The first reason why it cannot be a candidate, if there is one.
  const std::optional<std::string>& problem() const { return problem_; }
  // Null if there is a problem.
  const std::shared_ptr<const vm::Program>& bytecode() const { return bytecode_; }

 private:
  CheckedProgram checked_;
  std::optional<std::string> problem_;
  std::shared_ptr<const vm::Program> bytecode_;
};

}  // namespace nexa::open
