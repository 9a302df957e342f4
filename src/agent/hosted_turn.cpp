#include "agent/hosted_turn.h"

#include <algorithm>
#include <set>

#include "agent/artifacts.h"
#include "agent/builtin_tools.h"
#include "agent/host.h"
#include "config/models.h"
#include "run/payload.h"
#include "value/json.h"

namespace nexa::agent {
namespace {

using providers::items_of;
using run::has_flag;
using run::integer_member;

// The calls that had begun, and not ended, when the state was saved.
using Doubts = std::set<std::string, std::less<>>;

Doubts doubts_in(const Value& state) {
  Doubts doubts;
  const Value journal = member(state, "tool_journal");
  for (const auto& [id, entry] : journal.as_map()) {
    if (member_text(entry, "status") == "started") doubts.emplace(id.text());
  }
  return doubts;
}

void hold_back(Tool& tool, const std::shared_ptr<Doubts>& doubts) {
  if (!tool.body || tool.recovery.effect_class == EffectClass::Read) return;
  tool.body = [body = std::move(tool.body), doubts](run::Task& task, const run::ToolCall& call) {
    if (doubts->erase(call.id) == 0) return body(task, call);
    // The first attempt's key stayed with its journal, so no retry is safe.
    task.tool->recovery.effect_class.reset();
    return run::declare_outcome_unknown(
        task, make_error(kinds::outcome_unknown, "it was under way when the run's state was saved"));
  };
}

Tool make_tool(run::Task& task, const Value& description) {
  if (!member(description, "parameters").is_null()) return tool_of_host(description);
  const std::string name{member_text(description, "name")};
  Tool tool = builtin_tool_named(task, name).value_or(Tool{.obstacle = "it has no implementation"});
  tool.definition.name = name;
  if (has_flag(description, "approval")) tool.approval = true;
  tool.needs_sandbox = has_flag(description, "sandbox");
  return tool;
}

std::shared_ptr<const ToolSet> make_tools(run::Task& task, const Value& setup, const Doubts& doubts) {
  const auto left = std::make_shared<Doubts>(doubts);
  const Value descriptions = member(setup, "tools");
  std::vector<ToolPointer> tools;
  for (const Value& description : items_of(descriptions)) {
    Tool tool = make_tool(task, description);
    hold_back(tool, left);
    tools.push_back(std::make_shared<const Tool>(std::move(tool)));
  }
  if (tools.empty()) return nullptr;
  tools.push_back(artifact_reader());
  return std::make_shared<const ToolSet>(member_text(setup, "name"), std::move(tools));
}

// Null unless the host has that contract. It is called with the input, the arguments and any answer.
Value make_contract(const Value& setup, std::string_view purpose) {
  if (!has_flag(setup, purpose)) return {};
  const auto ask = [purpose, name = std::string{member_text(setup, "name")}](
                       vm::Fiber& fiber, const std::vector<Value>& given) {
    Value arguments = make_map({{"input", given.at(0)}});
    if (given.size() > 2) arguments.own_map().set("result", given[2]);
    return ask_host(run::Task::of(fiber), purpose, name, std::move(arguments));
  };
  return vm::make_function(std::string{purpose}, ask);
}

void demand_schema(Definition& agent, const Value& schema) {
  const auto review = [name = agent.name](vm::Fiber& fiber, const std::vector<Value>& given) {
    return ask_host(run::Task::of(fiber), "output", name, make_map({{"result", given.at(0)}}));
  };
  agent.output = {.format = providers::OutputFormat{.name = agent.name + "_schema", .schema = schema},
                  .instruction = "Answer with one bare JSON object and nothing else. Its JSON Schema is " +
                                 to_json(schema),
                  .read = [](std::string_view reply) { return Value{unwrap_reply(reply)}; },
                  .review = vm::make_function("review", review)};
  agent.system = system_message(agent.prompt, agent.output);
}

vm::Routine<Value> give(Value value) {
  co_return value;
}

vm::Routine<Definition> define(run::Task& task, const Value& setup) {
  const auto properties = [map = member(setup, "properties")](vm::Fiber&, const std::vector<Value>&) {
    return give(map);
  };
  Agent agent{task,
              {.name = std::string{member_text(setup, "name")},
               .file = task.world().program_folder + "/.",
               .properties = vm::make_function("properties", properties),
               .uses = make_list(),
               .precondition = make_contract(setup, "requires"),
               .postcondition = make_contract(setup, "ensures")}};
  const DefinitionPointer declared = co_await agent.definition(task);
  Definition definition = *declared;
  if (const Value schema = member(setup, "schema"); !schema.is_null()) demand_schema(definition, schema);
  co_return definition;
}

// Its open calls stay open.
History history_of(const Value& state) {
  History history;
  const Value messages = member(state, "messages");
  for (const Value& data : items_of(messages)) {
    if (member_text(data, "role") != "system") history.add(providers::message_from_data(data));
  }
  return history;
}

void count_spending(Progress& progress, const Value& state, const Doubts& doubts) {
  const Value events = member(state, "events");
  progress.model_calls = integer_member(state, "model_calls");
  // A call in doubt is counted when it is taken up again.
  progress.tool_calls = std::max<std::int64_t>(integer_member(state, "tool_calls") - std::ssize(doubts), 0);
  progress.corrections = std::ranges::count_if(
      items_of(events), [](const Value& event) { return member_text(event, "event") == "output_retry"; });
}

std::string_view name_of(Event::Kind kind) {
  switch (kind) {
    case Event::Kind::CacheHit: return "cache_hit";
    case Event::Kind::ModelStarted: return "model_started";
    case Event::Kind::ModelRetry: return "model_retry";
    case Event::Kind::ModelCompleted: return "model_completed";
    case Event::Kind::OutputRetry: return "output_retry";
    case Event::Kind::ApprovalRequested: return "approval_requested";
    case Event::Kind::ToolStarted: return "tool_started";
    case Event::Kind::ToolCompleted: return "tool_completed";
  }
  return "";
}

Value describe(const Event& event) {
  Value data =
      make_map({{"event", name_of(event.kind)}, {"number", event.number}, {"success", event.success}});
  if (event.call != nullptr) {
    data.own_map().set("call_id", event.call->id);
    data.own_map().set("tool", event.call->name);
  }
  if (event.usage)
    data.own_map().set("usage", make_list({event.usage->input_tokens, event.usage->output_tokens}));
  return data;
}

Value describe(const providers::Message& message) {
  Value data = to_data(message);
  if (member_text(message.state, "origin") == "host") data.own_map().set("state", message.state);
  return data;
}

}  // namespace

vm::Routine<Value> HostedTurn::take(run::Task& task) {
  setup = run::observe(task, "agent.setup", make_map(), [&] { return setup; });
  if (setup.is_null()) throw run::Fault{"the run's agent was never recorded", run::Fault::Kind::Refused};
  const Value state = member(setup, "state");
  const Value artifacts = member(setup, "artifacts");
  const Doubts doubts = doubts_in(state);
  provider_ = member_text(setup, "provider");
  task.attachments().get<Host>().provider = provider_;
  task.attachments().get<ArtifactSettings>() = {
      .folder = std::string{member_text(artifacts, "folder")},
      .threshold_characters = integer_member(artifacts, "threshold")};

  Definition definition = co_await define(task, setup);
  definition.tools = make_tools(task, setup, doubts);
  definition.streams = definition.streams || shows_text;
  definition_ = std::make_shared<const Definition>(std::move(definition));
  Value arguments = member(setup, "arguments");
  Input input = co_await read_input(task.fiber(), std::move(arguments));

  AgentCall& call = call_.emplace(task, definition_, history_of(state),
                                  shows_text ? Printing::IfStreamed : Printing::Silent);
  count_spending(call.progress(), state, doubts);
  messages_told = std::max(messages_told, call.progress().history.size());
  const bool is_under_way = has_flag(setup, "is_under_way");
  vm::Routine<Value> turn =
      is_under_way ? call.finish_turn(std::move(input)) : call.take_turn(std::move(input));
  co_return co_await call.within_timeout(std::move(turn));
}

Value HostedTurn::take_news() {
  if (!call_) return {};
  const Progress& progress = call_->progress();
  std::vector<Value> messages;
  std::vector<Value> events;
  for (; messages_told < progress.history.size(); ++messages_told)
    messages.push_back(describe(*progress.history.messages()[messages_told]));
  for (; events_told < progress.events.size(); ++events_told)
    events.push_back(describe(progress.events[events_told]));
  const bool has_new_output = !progress.output.empty() && !std::exchange(has_told_output_, true);
  if (messages.empty() && events.empty() && !has_new_output) return {};

  const bool has_new_system = std::exchange(system_told_, progress.system) != progress.system;
  return make_map({{"system", has_new_system ? Value{progress.system->text} : Value{}},
                   {"model", config::ModelName{progress.model}.id},
                   {"provider", provider_.empty() ? api_of(*definition_, progress.model) : provider_},
                   {"output", progress.output},
                   {"messages", make_list(std::move(messages))},
                   {"events", make_list(std::move(events))}});
}

}  // namespace nexa::agent
