#include "run/parallel.h"

#include <deque>
#include <map>

namespace nexa::run {
namespace {

// The branches of one `gather` that have begun and not yet been collected.
class Team {
 public:
  Team(Task& leader, const Branch& branch) : leader_{leader}, branch_{branch} { ++leader.teams_led; }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    --leader_.teams_led;
    for (const auto& [index, member] : members_) member->on_finish(nullptr);
  }

  std::size_t size() const { return members_.size(); }

  void add(std::size_t index) {
    std::shared_ptr<Task> member = leader_.spawn([this, index](Task& own) { return branch_(own, index); });
    member->on_finish([this, index] {
      finished_.push_back(index);
      leader_.wake();
    });
    members_.emplace(index, std::move(member));
  }

  // Waits for the next to finish, stores its completion, and gives its index.
  vm::Routine<std::size_t> collect_into(std::vector<vm::Completion>& completions) {
    while (finished_.empty()) co_await leader_.wait();
    const std::size_t index = finished_.front();
    finished_.pop_front();
    completions[index] = members_.extract(index).mapped()->completion();
    co_return index;
  }

  // Branches may use their leader's locals, so not even a stop lets it leave before they have ended.
  vm::Routine<> disband(std::vector<vm::Completion>& completions) {
    for (const auto& [index, member] : members_) {
      if (member->cancel() && leader_.is_abandoned()) member->abandon();
    }
    const Task::Shield shield{leader_};
    while (!members_.empty()) co_await collect_into(completions);
  }

 private:
  Task& leader_;
  const Branch& branch_;
  std::map<std::size_t, std::shared_ptr<Task>> members_;
  std::deque<std::size_t> finished_;
};

vm::Routine<Value> lead(Team& team, Gathered& gathered, std::size_t limit,
                        bool (*is_decisive)(const vm::Completion&)) {
  const std::size_t count = gathered.completions.size();
  for (std::size_t begun = 0, ended = 0; ended < count && !gathered.decisive; ++ended) {
    while (begun < count && team.size() < limit) team.add(begun++);
    gathered.last = co_await team.collect_into(gathered.completions);
    if (is_decisive(gathered.completions[gathered.last])) gathered.decisive = gathered.last;
  }
  co_return Value{};
}

bool has_failed(const vm::Completion& completion) {
  return completion.failed;
}

}  // namespace

vm::Routine<Gathered> gather(Task& task, std::size_t count, std::size_t limit, Branch branch,
                             bool (*is_decisive)(const vm::Completion&)) {
  task.check_stop();
  // A level, since how many branches begin depends on timing.
  const Task::Level level{task};
  Gathered gathered;
  gathered.completions.resize(count);
  Team team{task, branch};
  vm::Completion led = co_await vm::capture(lead(team, gathered, limit, is_decisive));
  co_await team.disband(gathered.completions);
  std::move(led).unwrap();
  task.check_stop();
  co_return gathered;
}

vm::Routine<Value> run_all(Task& task, std::size_t count, std::size_t limit, Branch branch) {
  Gathered gathered = co_await gather(task, count, limit, std::move(branch), has_failed);
  if (gathered.decisive) co_return result_of(gathered.completions[*gathered.decisive]);

  std::vector<Value> results;
  results.reserve(count);
  for (vm::Completion& completion : gathered.completions) results.push_back(std::move(completion.value));
  co_return make_list(std::move(results));
}

Value result_of(const vm::Completion& completion) {
  if (completion.stopped()) raise(kinds::cancelled, "the task was cancelled");
  return vm::Completion{completion}.unwrap();
}

}  // namespace nexa::run
