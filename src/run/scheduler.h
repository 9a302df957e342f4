#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "journal/store.h"
#include "run/task.h"
#include "vm/instance.h"

namespace nexa::run {

// Why a whole run is ending early.
struct RunStop {
  journal::Status status = journal::Status::Cancelled;
  std::string reason;
  std::optional<int> exit_code;
};

// A run's tasks, and the order in which they take their turns. Nothing here depends on time or on the
// outside, so the same deliveries always give the same interleaving.
class Scheduler {
 public:
  struct Surroundings {
    const World& world;
    Secrets& secrets;
    Attachments& attachments;
    Boundary& boundary;
    vm::Instance& instance;
  };

  // `entry` runs in the root task. When it returns, the root waits for the others.
  Scheduler(Surroundings surroundings, Task::Body entry, bool shows_replayed_prints);
  ~Scheduler() { release_tasks(); }

  // Destroys what the unfinished tasks were doing, and runs no Nexa code.
  void release_tasks();

  const Surroundings& surroundings() const { return surroundings_; }

  bool is_finished() const { return tasks_.empty(); }
  bool has_ready_task() const { return !ready_.empty(); }
  // Runs the ready tasks for that many turns at most, a switch being one, and gives how many they took.
  std::int64_t run(std::int64_t turns);
  // For when no task is ready and nothing could wake one.
  void break_deadlock();

  // Returns once the root is the only task. It cancels the background ones, or all.
  vm::Routine<> outlast_other_tasks(Task& root, bool cancels_all);

  // The first stop cancels every task. A second abandons their cleanup.
  void stop(RunStop stop);
  // Stops the run from inside. `reason` is what the program wants said, if anything.
  [[noreturn]] void exit(Task& task, int code, const std::string& reason = {});
  const std::optional<RunStop>& run_stop() const { return stop_; }

  // Once it has finished.
  const vm::Completion& completion() const { return root_->completion(); }
  // The id of the task in which that error was first raised.
  std::string origin_of(const Value& error) const;
  // Of tasks that nobody awaited, and of the cleanup after a stop.
  void warn_of_unseen_failures();

  void print(std::string_view text);
  void warn(const Location& location, std::string_view message);
  void warn_of(std::string_view what, const Value& error);
  bool has_printed() const { return has_printed_; }
  // Whether anything has been shown, and not hidden as a repeat.
  bool has_shown() const { return has_shown_; }

 private:
  friend class Task;

  std::shared_ptr<Task> add(const EffectId& id, Task::Body body, Task::Kind kind);
  vm::Routine<Value> lead(Task& root, const Task::Body& entry);
  void finish(Task& task, vm::Completion completion);
  void drop(Task& task);
  bool is_hiding() const;
  // A copy, since going through them may end some.
  std::vector<std::shared_ptr<Task>> unfinished_tasks() const;

  Surroundings surroundings_;
  bool shows_replayed_prints_;
  bool has_printed_ = false;
  bool has_shown_ = false;

  // The unfinished ones, by serial number.
  std::map<std::uint64_t, std::shared_ptr<Task>> tasks_;
  std::uint64_t task_count_ = 0;
  // The first is the one that runs.
  std::deque<std::shared_ptr<Task>> ready_;
  std::shared_ptr<Task> root_;
  bool is_root_waiting_for_the_rest_ = false;
  // Those that ended in an error, in that order.
  std::vector<std::shared_ptr<Task>> failed_;
  std::optional<RunStop> stop_;
};

}  // namespace nexa::run
