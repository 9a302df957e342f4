#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "run/task.h"

// Structured concurrency: however one of these ends, the tasks that it started have finished by then.
namespace nexa::run {

// Called once for each index, in a task of its own.
using Branch = std::function<vm::Routine<Value>(Task&, std::size_t index)>;

// Runs `count` branches in order, at most `limit` at once. After each completion that `is_decisive` holds
// for, the rest are cancelled, and those that have not begun never do.
struct Gathered {
  // By index. A branch that never began has a null result.
  std::vector<vm::Completion> completions;
  // The index of the decisive completion, if there was one; and of the last to come before any was.
  std::optional<std::size_t> decisive;
  std::size_t last = 0;
};
vm::Routine<Gathered> gather(Task& task, std::size_t count, std::size_t limit, Branch branch,
                             bool (*is_decisive)(const vm::Completion&));

inline bool is_never_decisive(const vm::Completion& /*completion*/) {
  return false;
}

// The list of results, in order. The first failure cancels the rest and is raised.
vm::Routine<Value> run_all(Task& task, std::size_t count, std::size_t limit, Branch branch);

// A finished task's result or error; a CancelledError if it was stopped.
Value result_of(const vm::Completion& completion);

}  // namespace nexa::run
