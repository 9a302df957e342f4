#include "agent/orchestration/actor.h"

#include <algorithm>
#include <array>

#include "agent/call.h"
#include "agent/orchestration/builtins.h"
#include "run/parallel.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

using run::Task;

constexpr std::ptrdiff_t most_live_actors = 8;

// One agent call in a task of its own, which takes its turns from a mailbox.
class Actor final : public Handle {
 public:
  Actor(Value agent, Input first)
      : agent_{std::move(agent)}, name_{Agent::of(agent_, "`spawn`").source().name} {
    mailbox_.push_back(std::move(first));
  }

  static Actor& of(const Value& value) { return static_cast<Actor&>(value.as_handle()); }

  // The task holds `self` until it ends, so the actor outlives the task's routines.
  void start(Task& parent, const Value& self) {
    task_ = parent.spawn([self](Task& own) { return of(self).live(own); });
  }

  void pass(Input input) {
    if (is_awaited_)
      raise(kinds::runtime, "the actor `{}` has been awaited, so it takes no more turns", name_);
    mailbox_.push_back(std::move(input));
    idle_.wake_all();
  }

  vm::Routine<Value> await(Task& waiter) {
    is_awaited_ = true;
    idle_.wake_all();
    co_await waiter.wait_for(*task_);
    const vm::Completion& completion = task_->completion();
    if (completion.stopped() && !cancellation_.is_null()) raise(cancellation_);
    co_return run::result_of(completion);
  }

  const std::string& name() const { return name_; }
  Task& task() const { return *task_; }
  bool is_awaited() const { return is_awaited_; }

  std::string_view type_name() const override { return "actor"; }
  std::string display() const override { return "<actor " + name_ + ">"; }

 private:
  vm::Routine<Value> live(Task& own) {
    vm::Completion completion = co_await vm::capture(serve(own));
    if (completion.failed && !completion.stopped()) cancel_others(Flow::of(own), completion.value);
    co_return std::move(completion).unwrap();
  }

  vm::Routine<Value> serve(Task& own) {
    DefinitionPointer definition = co_await Agent::of(agent_, "`spawn`").definition(own);
    AgentCall call{own, std::move(definition), History{}};
    co_return co_await call.within_timeout(take_turns(own, call));
  }

  vm::Routine<Value> take_turns(Task& own, AgentCall& call) {
    Value answer;
    while (!mailbox_.empty()) {
      vm::Routine<Value> turn = call.take_turn(std::move(mailbox_.front()));
      mailbox_.pop_front();
      answer = co_await turn;
      while (mailbox_.empty() && !is_awaited_) co_await idle_.wait(own);
    }
    co_return answer;
  }

  void cancel_others(const Flow& flow, const Value& error) const {
    for (const Value& each : flow.actors) {
      Actor& other = of(each);
      if (&other == this || other.task_->is_cancelled() || !other.task_->cancel()) continue;
      other.cancellation_ = make_error(
          kinds::cancelled, fmt::format("the actor `{}` was cancelled, because the actor `{}` failed: {}",
                                        other.name_, name_, error.as_error().message));
      other.cancellation_.as_error().cause = error;
    }
  }

  Value agent_;
  std::string name_;
  std::deque<Input> mailbox_;
  bool is_awaited_ = false;
  // Null, or the error that says which other actor's failure cancelled this one.
  Value cancellation_;
  run::WaitList idle_;
  std::shared_ptr<Task> task_;
};

bool is_live(const Value& actor) {
  return !Actor::of(actor).task().is_finished();
}

vm::Routine<Value> spawn(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  Input first = co_await read_input(fiber, arguments[1]);
  std::vector<Value>& actors = Flow::of(task).actors;
  std::erase_if(actors, [](const Value& actor) { return Actor::of(actor).is_awaited() && !is_live(actor); });
  if (std::ranges::count_if(actors, is_live) >= most_live_actors)
    raise(kinds::runtime, "a flow may have {} live actors; await one before spawning more", most_live_actors);

  const Value actor = make_handle<Actor>(arguments[0], std::move(first));
  Actor::of(actor).start(task, actor);
  co_return actors.emplace_back(actor);
}

vm::Routine<Value> pass(vm::Fiber& fiber, vm::Arguments arguments) {
  Value message = make_list({arguments[1]});
  Input input = co_await read_input(fiber, std::move(message));
  Actor::of(arguments[0]).pass(std::move(input));
  co_return Value{};
}

vm::Routine<Value> await_actor(vm::Fiber& fiber, vm::Arguments arguments) {
  return Actor::of(arguments[0]).await(Task::of(fiber));
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::spawn_actor, "agent, arguments"}, spawn},
};

constexpr std::array methods{
    vm::Builtin{{"actor.$pass", "self, message"}, pass},
    vm::Builtin{{"actor.$await", "self"}, await_actor},
};

}  // namespace

vm::Routine<Value> dismiss_actors(Task& task, Flow& flow) {
  const std::vector<Value> actors = std::exchange(flow.actors, {});
  for (const Value& actor : actors) Actor::of(actor).task().cancel();
  for (const Value& actor : actors) co_await task.wait_for(Actor::of(actor).task());

  const auto forgotten =
      std::ranges::find(actors, false, [](const Value& each) { return Actor::of(each).is_awaited(); });
  if (forgotten == actors.end()) co_return Value{};
  co_return make_error(kinds::runtime, fmt::format("the flow returned without awaiting its actor `{}`",
                                                   Actor::of(*forgotten).name()));
}

vm::Builtins actor_builtins() {
  return builtins;
}

vm::Builtins actor_methods() {
  return methods;
}

}  // namespace nexa::agent
