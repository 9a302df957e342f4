#include "agent/single_turn.h"

#include "agent/call.h"
#include "vm/instance.h"

namespace nexa::agent {

vm::Routine<Value> take_single_turn(run::Task& task, SingleTurn turn) {
  const Value declared = task.fiber().instance().declared(turn.agent).value_or(Value{});
  Agent::Source source = Agent::of(declared, "`nexa agent`").source();
  source.overrides = turn.overrides;
  Agent agent{task, std::move(source)};

  const run::Task::Level level{task};
  const Value arguments = make_list({turn.task});
  Input input = co_await read_input(task.fiber(), arguments);
  AgentCall call{task, co_await agent.definition(task), History::from_data(turn.messages)};
  vm::Routine<Value> answering = call.take_turn(std::move(input));
  vm::Completion completion = co_await vm::capture(call.within_timeout(std::move(answering)));

  History& history = task.attachments().get<Transcript>().history;
  history = call.progress().history;
  history.close_open_calls();
  std::move(completion).unwrap();
  co_return call.progress().output;
}

}  // namespace nexa::agent
