#include "agent/session.h"

#include "agent/call.h"
#include "agent/file_effects.h"
#include "providers/schemas.h"
#include "value/json.h"

namespace nexa::agent {
namespace {

constexpr Declaration memory_loading{"agent.memory.load", "", "Reads an agent's persistent session.",
                                     EffectClass::Read};
constexpr Declaration memory_saving{"agent.memory.save", "", "Saves an agent's persistent session.",
                                    EffectClass::KeyedWrite};

// A clone's name may be any text.
std::string memory_path(const Definition& agent) {
  return fmt::format(".nexa_cache/{}_memory.json", providers::wire_name(agent.name));
}

vm::Routine<History> load_memory(run::Task& task, const Definition& agent) {
  const std::string path = memory_path(agent);
  std::function<Value()> load = [&] {
    const std::string text = read_if_present(resolve_path(task, path)).value_or("[]");
    try {
      return History::from_data(parse_json(text)).to_data(nullptr);
    } catch (const Raised& raised) {
      raise(kinds::value, "the memory in {} is damaged ({}); repair or delete it", path,
            raised.error.as_error().message);
    }
  };
  Value arguments = make_map({{"path", path}});
  const Value messages = co_await load_effect(task, memory_loading, std::move(arguments), std::move(load));
  co_return History::from_data(messages);
}

vm::Routine<Value> keep_session(run::Task& task, const Agent& agent, const DefinitionPointer& definition,
                                Progress progress, bool saves) {
  const Value session = make_handle<Session>(definition, std::move(progress));
  sessions_of(task).own_map().set(agent.serial(), session);
  if (!saves) co_return Value{};
  const std::string path = memory_path(*definition);
  std::function<FileToSave()> describe = [&] {
    const Value messages = handle_cast<Session>(session)->history().to_data(nullptr);
    return FileToSave{resolve_path(task, path), task.secrets().redact_json(to_json(messages))};
  };
  Value arguments = make_map({{"path", path}});
  co_return co_await save_effect(task, memory_saving, std::move(arguments), std::move(describe));
}

}  // namespace

Session::Session(DefinitionPointer definition, Progress progress)
    : definition_{std::move(definition)},
      system_{std::move(progress.system)},
      history_{std::move(progress.history)},
      output_{std::move(progress.output)},
      inherited_{std::move(progress.inherited)} {}

const std::string& Session::schema_name() const {
  const std::string& declared = definition_->context.output_schema;
  return declared.empty() ? definition_->output.protocol : declared;
}

Findings Session::findings() const {
  Findings findings = inherited_.tool_results.is_null() ? Findings{make_list(), make_list()} : inherited_;
  for (const auto& message : history_.messages().subspan(history_.start_of_last_turns(1))) {
    if (message->role != providers::Role::Tool) continue;
    findings.tool_results.own_items().push_back(to_data(*message));
    if (!message->text.starts_with(R"({"artifact_id": )")) continue;
    if (const auto artifact = try_parse_json(message->text))
      findings.artifacts.own_items().push_back(*artifact);
  }
  return findings;
}

std::string Session::display() const {
  return fmt::format("[Upstream {}]: {}", definition_->name, output_);
}

std::optional<Value> Session::field(std::string_view name) const {
  const Value data = as_data().value_or(Value{});
  const Value* found = data.as_map().find_text(name);
  return found == nullptr ? std::nullopt : std::optional{*found};
}

std::optional<Value> Session::as_data() const {
  if (!data_.is_null()) return data_;
  const Findings found = findings();
  data_ = make_map({{"agent_name", definition_->name},
                    {"messages", history_.to_data(system_.get())},
                    {"tool_results", found.tool_results},
                    {"artifacts", found.artifacts},
                    {"output_text", output_},
                    {"output_schema", schema_name().empty() ? Value{} : Value{schema_name()}}});
  return data_;
}

Value& sessions_of(run::Task& task) {
  Value& sessions = task.inherited().own_map().slot("sessions");
  if (sessions.is_null()) sessions = make_map();
  return sessions;
}

Value session_of(run::Task& task, const Agent& agent) {
  const Value* session = sessions_of(task).as_map().find(agent.serial());
  return session == nullptr ? Value{} : *session;
}

vm::Routine<Value> run_in_session(run::Task& task, Agent& agent, Value arguments, Printing printing) {
  const run::Task::Level level{task};
  Input input = co_await read_input(task.fiber(), std::move(arguments));
  const DefinitionPointer definition = co_await agent.definition(task);
  History history;
  if (const auto* session = handle_cast<Session>(session_of(task, agent))) {
    history = session->history();
  } else if (definition->has_persistent_memory) {
    history = co_await load_memory(task, *definition);
  }

  AgentCall call{task, definition, std::move(history), printing};
  vm::Routine<Value> turn = call.take_turn(std::move(input));
  vm::Completion completion = co_await vm::capture(call.within_timeout(std::move(turn)));
  Progress& progress = call.progress();
  // The model must know of a write even if its call failed, or it would make the write again.
  if (!completion.failed || progress.has_written) {
    progress.history.close_open_calls();
    const bool saves = definition->has_persistent_memory && !completion.stopped();
    co_await keep_session(task, agent, definition, std::move(progress), saves);
  }
  co_return std::move(completion).unwrap();
}

vm::Routine<Answer> run_alone(run::Task& task, Value agent, Input input, Printing printing) {
  const run::Task::Level level{task};
  DefinitionPointer definition = co_await Agent::of(agent, "a branch").definition(task);
  AgentCall call{task, std::move(definition), History{}, printing};
  vm::Routine<Value> turn = call.take_turn(std::move(input));
  Answer answer;
  answer.value = co_await call.within_timeout(std::move(turn));
  answer.text = std::move(call.progress().output);
  co_return answer;
}

}  // namespace nexa::agent
