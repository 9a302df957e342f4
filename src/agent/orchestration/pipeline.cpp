// The operators that send a value to agents.
//
// A branch takes all that it needs by value: if a run's cleanup is abandoned, a branch with a write in flight
// outlives the task that started it.

#include <array>

#include "agent/judgments.h"
#include "agent/orchestration/builtins.h"
#include "agent/orchestration/flow.h"
#include "agent/session.h"
#include "run/parallel.h"
#include "support/text.h"
#include "value/operators.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

using run::Task;

// All are checked before any is asked.
const std::vector<Value>& agents_in(const Value& list, std::string_view place) {
  if (!list.is_sequence())
    raise(kinds::type, "{} needs a list of agents, but got {}", place, type_name(list));
  for (const Value& each : list.items()) Agent::of(each, place);
  return list.items();
}

Agent& checked_agent(const Value& agent) {
  return static_cast<Agent&>(agent.as_handle());
}

vm::Routine<Value> send(Task& task, Agent& agent, const Value& input) {
  return run_in_session(task, agent, make_list({input}));
}

vm::Routine<Value> hand_over(Task& task, Agent& receiver, Value input, Value context) {
  const DefinitionPointer definition = co_await receiver.definition(task);
  if (definition->context.is_declared) input = context;
  co_return co_await send(task, receiver, input);
}

vm::Routine<Value> pipe(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  Agent& receiver = Agent::of(arguments[1], "`>>`");
  const Agent* predecessor = handle_cast<Agent>(arguments[2]);
  const Value context = predecessor == nullptr ? Value{} : session_of(task, *predecessor);
  const auto* sender = handle_cast<Session>(context);
  if (sender == nullptr || !sender->definition().context.is_declared)
    return send(task, receiver, arguments[0]);
  return hand_over(task, receiver, arguments[0], context);
}

vm::Routine<Value> reply_text(Task& task, Value agent, Input input) {
  const Answer answer = co_await run_alone(task, std::move(agent), std::move(input));
  co_return answer.text;
}

vm::Routine<Value> fan_out(vm::Fiber& fiber, vm::Arguments arguments) {
  const std::vector<Value>& agents = agents_in(arguments[1], "a fan-out");
  Value given = make_list({arguments[0]});
  const Input input = co_await read_input(fiber, std::move(given));
  run::Branch branch = [&](Task& own, std::size_t index) { return reply_text(own, agents[index], input); };
  co_return co_await run::run_all(Task::of(fiber), agents.size(), most_branches_at_once, std::move(branch));
}

vm::Routine<Value> notify(Task& task, Value agent, Input input, Location location) {
  try {
    co_await run_alone(task, agent, std::move(input));
  } catch (const Raised& raised) {
    const Error& error = raised.error.as_error();
    task.warn(location, fmt::format("agent `{}` failed in the background: {}: {}",
                                    checked_agent(agent).source().name, error.kind, error.message));
  }
  co_return Value{};
}

vm::Routine<Value> notify_all(Task& task, Value agents, Input input, Location location) {
  run::Branch branch = [&](Task& own, std::size_t index) {
    return notify(own, agents.items()[index], input, location);
  };
  co_await run::gather(task, agents.items().size(), most_branches_at_once, std::move(branch),
                       run::is_never_decisive);
  co_return Value{};
}

vm::Routine<Value> fan_out_in_background(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  agents_in(arguments[1], "a fan-out");
  Value given = make_list({arguments[0]});
  const Input input = co_await read_input(fiber, std::move(given));
  Task::Body body = [agents = arguments[1], input, location = fiber.location()](Task& own) {
    return notify_all(own, agents, input, location);
  };
  auto& background = Flow::of(task).background;
  while (!background.empty() && background.front()->is_finished()) background.pop_front();
  background.push_back(task.spawn(std::move(body)));
  co_return Value{};
}

// An agent stands for its last answer. Those that have given none are asked for one.
vm::Routine<std::vector<Value>> answers_for(Task& task, std::vector<Value> items) {
  std::vector<Value*> unasked;
  for (Value& item : items) {
    const Agent* agent = handle_cast<Agent>(item);
    if (agent == nullptr) continue;
    if (const auto* session = handle_cast<Session>(session_of(task, *agent))) {
      item = session->output();
    } else {
      unasked.push_back(&item);
    }
  }
  if (unasked.empty()) co_return items;

  const Input empty = co_await read_input(task.fiber(), make_list());
  run::Branch branch = [&](Task& own, std::size_t index) { return reply_text(own, *unasked[index], empty); };
  const Value texts = co_await run::run_all(task, unasked.size(), most_branches_at_once, std::move(branch));
  for (std::size_t index = 0; index < unasked.size(); ++index) *unasked[index] = texts.items()[index];
  co_return items;
}

vm::Routine<Value> merge(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  Agent& merger = Agent::of(arguments[1], "a merge");
  const Value given = arguments[0].is_sequence() ? arguments[0] : make_list({arguments[0]});
  const std::vector<Value> items = co_await answers_for(task, given.items());
  std::vector<std::string> texts;
  for (const Value& item : items) {
    if (item.is_null()) continue;
    std::string text = co_await vm::display_text(fiber, item);
    if (!text.empty()) texts.push_back(std::move(text));
  }
  const std::string heading =
      arguments[2].as_bool() ? fmt::format("Reconcile these {} answers:\n", texts.size()) : "";
  const Value input = heading + join(texts, "\n---\n");
  co_return co_await send(task, merger, input);
}

// Gives the agent's line, and the session that it leaves, which would otherwise end with the task.
vm::Routine<Value> contribute(Task& task, Value agent, Value arguments) {
  const std::string& name = checked_agent(agent).source().name;
  const vm::Completion completion = co_await vm::capture(
      run_in_session(task, checked_agent(agent), std::move(arguments), Printing::Silent));
  if (completion.stopped()) raise(completion.value);
  const Value session = session_of(task, checked_agent(agent));
  const std::string line =
      completion.failed ? fmt::format("Output from {} failed: {}", name, completion.value.as_error().message)
                        : fmt::format("Output from {}: {}", name, handle_cast<Session>(session)->output());
  co_return make_tuple({line, session});
}

vm::Routine<Value> join_agents(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  const std::vector<Value>& agents = agents_in(arguments[0], "`join`");
  Agent* merger = arguments[1].is_null() ? nullptr : &Agent::of(arguments[1], "`join`");
  run::Branch branch = [&](Task& own, std::size_t index) {
    return contribute(own, agents[index], arguments[2]);
  };
  const Value contributions =
      co_await run::run_all(task, agents.size(), most_branches_at_once, std::move(branch));

  std::vector<std::string_view> lines;
  for (std::size_t index = 0; index < agents.size(); ++index) {
    const std::vector<Value>& contribution = contributions.items()[index].items();
    lines.push_back(contribution[0].text());
    sessions_of(task).own_map().set(checked_agent(agents[index]).serial(), contribution[1]);
  }
  const Value text = join(lines, "\n");
  if (merger == nullptr) co_return text;
  co_return co_await send(task, *merger, text);
}

vm::Routine<Value> route(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  std::string question = "Which of these agents should handle it?";
  Value labels = make_list();
  Value candidates = make_map();
  for (const Value& agent : agents_in(arguments[1], "routing with `??`")) {
    const DefinitionPointer definition = co_await checked_agent(agent).definition(task);
    // Clones may share a name.
    std::string label = definition->name;
    if (candidates.as_map().find_text(label) != nullptr) label += " 2";
    question += fmt::format("\n- {}: {}", label, definition->prompt);
    labels.own_items().emplace_back(label);
    candidates.own_map().set(label, agent);
  }
  const Value label = co_await judge_choice(task, question, labels, arguments[0]);
  const Value winner = member(candidates, label.text());
  co_return co_await send(task, checked_agent(winner), arguments[0]);
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::pipe, "input, agent, predecessor"}, pipe},
    vm::Builtin{{vm::intrinsics::fan_out, "input, agents"}, fan_out},
    vm::Builtin{{vm::intrinsics::background, "input, agents"}, fan_out_in_background},
    vm::Builtin{{vm::intrinsics::merge, "items, agent, reconcile"}, merge},
    vm::Builtin{{vm::intrinsics::join, "agents, merger, arguments"}, join_agents},
    vm::Builtin{{vm::intrinsics::route, "input, agents"}, route},
};

}  // namespace

vm::Builtins pipeline_builtins() {
  return builtins;
}

}  // namespace nexa::agent
