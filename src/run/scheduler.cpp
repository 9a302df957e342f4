#include "run/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "run/boundary.h"
#include "support/unicode.h"

namespace nexa::run {

Scheduler::Scheduler(Surroundings surroundings, Task::Body entry, bool shows_replayed_prints)
    : surroundings_{surroundings}, shows_replayed_prints_{shows_replayed_prints} {
  root_ = add(
      {}, [this, entry = std::move(entry)](Task& root) { return lead(root, entry); }, Task::Kind::Foreground);
}

// A task's handle may outlive the run, but its routines refer to the run, and a child's to its parent's.
void Scheduler::release_tasks() {
  for (const auto& [serial, task] : tasks_ | std::views::reverse) task->release();
}

std::shared_ptr<Task> Scheduler::add(const EffectId& id, Task::Body body, Task::Kind kind) {
  auto task = std::make_shared<Task>(*this, id, std::move(body), kind);
  task->serial_ = task_count_++;
  tasks_.emplace(task->serial_, task);
  task->wake();
  return task;
}

vm::Routine<Value> Scheduler::lead(Task& root, const Task::Body& entry) {
  Value result = co_await entry(root);
  is_root_waiting_for_the_rest_ = true;
  for (const auto& task : unfinished_tasks()) {
    if (task->kind_ == Task::Kind::Background) task->cancel();
  }
  while (tasks_.size() > 1) co_await root.wait();
  co_return result;
}

vm::Routine<> Scheduler::outlast_other_tasks(Task& root, bool cancels_all) {
  while (tasks_.size() > 1) {
    std::vector<std::shared_ptr<Task>> others = unfinished_tasks();
    std::erase(others, root_);
    for (const auto& task : others) {
      if (cancels_all || task->kind_ == Task::Kind::Background) task->cancel();
    }
    for (const auto& task : others) co_await root.wait_for(*task);
  }
}

std::int64_t Scheduler::run(std::int64_t turns) {
  std::int64_t left = turns;
  while (!ready_.empty() && left > 0) {
    const std::shared_ptr<Task> task = ready_.front();
    // An abandoned task goes turn by turn, so that where it is dropped does not depend on the slices.
    const std::int64_t allowed = task->is_abandoned_ ? 1 : left;
    std::int64_t unused = allowed;
    const vm::Pause pause = task->fiber().run(unused);
    if (pause == vm::Pause::OutOfTurns) {
      left -= allowed;
      if (task->is_abandoned_) task->abandon();
      continue;
    }
    left -= allowed - unused;

    --left;
    ready_.pop_front();
    task->is_ready_ = false;
    if (pause == vm::Pause::Finished) {
      finish(*task, task->fiber().completion());
    } else if (task->is_abandoned_) {
      task->abandon();
    }
  }
  return turns - left;
}

void Scheduler::finish(Task& task, vm::Completion completion) {
  const std::shared_ptr<Task> finished = tasks_.extract(task.serial_).mapped();
  if (completion.failed && !completion.stopped()) failed_.push_back(finished);
  task.completion_ = std::move(completion);
  const io::Callback listener = std::move(task.on_finish_);
  task.release();

  if (listener) listener();
  task.watchers_.wake_all();
  if (finished == root_) {
    for (const auto& other : unfinished_tasks()) other->cancel();
  } else if (is_root_waiting_for_the_rest_ && tasks_.size() == 1) {
    root_->wake();
  }
}

void Scheduler::drop(Task& task) {
  if (task.is_ready_) std::erase(ready_, task.shared_from_this());
  finish(task, {task.cancellation_, true});
}

void Scheduler::break_deadlock() {
  // Cleanup that waits for ever would be abandoned in time anyway. The newest goes first, being the child.
  const auto cancelled = std::find_if(tasks_.rbegin(), tasks_.rend(),
                                      [](const auto& task) { return task.second->is_cancelled(); });
  if (cancelled != tasks_.rend()) {
    Task& stuck = *cancelled->second;
    stuck.shields_ > 0 ? drop(stuck) : stuck.abandon();
    return;
  }
  if (root_->is_finished()) {
    for (const auto& task : unfinished_tasks()) task->cancel();  // They were started by cleanup.
    return;
  }
  root_->is_deadlocked_ = true;
  root_->wake();
}

void Scheduler::stop(RunStop stop) {
  if (stop_) {
    for (const auto& task : unfinished_tasks()) {
      task->cancel();
      task->abandon();
    }
    return;
  }
  stop_ = std::move(stop);
  for (const auto& task : unfinished_tasks()) task->cancel(make_stop(Error::Form::Stop, stop_->reason));
}

void Scheduler::exit(Task& task, int code, const std::string& reason) {
  const Value own_stop = make_stop(code == 0 ? Error::Form::QuietStop : Error::Form::Stop, reason);
  task.cancel(own_stop);
  task.fiber().take_interruption();
  if (!stop_) stop({code == 0 ? journal::Status::Completed : journal::Status::Failed, reason, code});
  raise(own_stop);
}

std::string Scheduler::origin_of(const Value& error) const {
  const auto first = std::ranges::find_if(
      failed_, [&](const auto& task) { return task->completion_->value.as_object() == error.as_object(); });
  return first == failed_.end() ? std::string{} : (*first)->id();
}

void Scheduler::warn_of_unseen_failures() {
  for (const auto& task : failed_) {
    if (task->failure_seen_ || task == root_) continue;
    warn_of("a task that nobody awaited failed", task->completion().value);
  }
  if (!completion().stopped()) return;
  for (const Value& failure : completion().value.as_error().suppressed) warn_of("cleanup failed", failure);
}

void Scheduler::warn_of(std::string_view what, const Value& error) {
  const Error& failure = error.as_error();
  warn(failure.trace.empty() ? Location{} : failure.trace.front().location,
       fmt::format("{}: {}: {}", what, failure.kind, failure.message));
}

bool Scheduler::is_hiding() const {
  return surroundings_.boundary.is_replaying() && !shows_replayed_prints_;
}

void Scheduler::print(std::string_view text) {
  has_printed_ = true;
  if (is_hiding()) return;
  has_shown_ = true;
  surroundings_.world.console.write_output(text);
}

void Scheduler::warn(const Location& location, std::string_view message) {
  if (is_hiding()) return;
  has_shown_ = true;
  const std::string place =
      location.line == 0 ? "" : fmt::format("{}:{}:{}: ", location.file, location.line, location.column);
  const std::string line = surroundings_.secrets.redact_text(fmt::format("{}warning: {}\n", place, message));
  surroundings_.world.console.write_error(escape_controls(line));
}

std::vector<std::shared_ptr<Task>> Scheduler::unfinished_tasks() const {
  std::vector<std::shared_ptr<Task>> unfinished;
  unfinished.reserve(tasks_.size());
  for (const auto& [serial, task] : tasks_) unfinished.push_back(task);
  return unfinished;
}

}  // namespace nexa::run
