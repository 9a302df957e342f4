// `fork [...] merge STRATEGY`.

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/orchestration/builtins.h"
#include "agent/session.h"
#include "run/parallel.h"
#include "value/display.h"
#include "value/fields.h"
#include "value/operators.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

using run::Task;

// Of a list that is not empty.
using Strategy = Value (*)(const Value& results);

Value take_all(const Value& results) {
  return results;
}

Value take_first(const Value& results) {
  return results.items().front();
}

Value take_most_frequent(const Value& results) {
  return std::ranges::max(results.items(), {}, [&](const Value& result) {
    return std::ranges::count_if(results.items(),
                                 [&](const Value& other) { return equal_items(result, other); });
  });
}

Value score_of(const Value& result) {
  Value score = member(struct_as_map(result), "score");
  if (!score.is_number() || (score.is(Tag::Float) && std::isnan(score.as_float())))
    raise(kinds::value, "`merge best` needs a numeric `score` in each result, but got {}",
          abbreviate(result));
  return score;
}

Value take_best(const Value& results) {
  const Value* best = &results.items().front();
  for (const Value& result : results.items()) {
    if (compare(score_of(result), score_of(*best)) == std::partial_ordering::greater) best = &result;
  }
  return *best;
}

Strategy find_strategy(std::string_view name) {
  if (name == "all") return take_all;
  if (name == "first") return take_first;
  if (name == "vote") return take_most_frequent;
  if (name == "best" || name == "best_of") return take_best;
  raise(kinds::value, "there is no merge strategy `{}`; there are all, first, vote and best", name);
}

vm::Routine<Value> run_branch(Task& task, Value branch) {
  if (!branch.is(Tag::Tuple)) co_return co_await task.fiber().call(branch);
  Value arguments = co_await task.fiber().call(branch.items()[1]);
  Input input = co_await read_input(task.fiber(), std::move(arguments));
  const Answer answer = co_await run_alone(task, branch.items()[0], std::move(input));
  co_return answer.value;
}

vm::Routine<Value> run_fork(vm::Fiber& fiber, vm::Arguments arguments) {
  const std::vector<Value>& branches = arguments[0].items();
  const Strategy strategy = find_strategy(arguments[1].text());
  if (branches.empty() && strategy != take_all)
    raise(kinds::value, "`merge {}` needs at least one branch", arguments[1].text());

  run::Branch branch = [&](Task& own, std::size_t index) { return run_branch(own, branches[index]); };
  const run::Gathered gathered = co_await run::gather(Task::of(fiber), branches.size(), most_branches_at_once,
                                                      std::move(branch), run::is_never_decisive);
  Value results = make_list();
  for (const vm::Completion& completion : gathered.completions)
    results.own_items().push_back(run::result_of(completion));
  const Value merged = strategy(results);
  co_return make_tuple({merged, results});
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::fork, "branches, strategy: str"}, run_fork},
};

}  // namespace

vm::Builtins fork_builtins() {
  return builtins;
}

}  // namespace nexa::agent
