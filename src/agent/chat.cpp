#include "agent/chat.h"

#include "agent/session.h"
#include "run/effect.h"
#include "run/prompt.h"
#include "run/waits.h"
#include "support/text.h"
#include "vm/instance.h"

namespace nexa::agent {
namespace {

constexpr std::size_t recent_turns = 3;

vm::Routine<> take_turn(run::Task& task, Chat& chat, Agent& agent, std::string message) {
  ++chat.turn_count;
  if (chat.recent.size() == recent_turns) chat.recent.pop_front();
  Value arguments = make_list({message});
  chat.recent.push_back({.message = std::move(message)});
  try {
    co_await run_in_session(task, agent, std::move(arguments), Printing::AsLines);
    chat.recent.back().response = handle_cast<Session>(session_of(task, agent))->output();
  } catch (const Raised& raised) {
    ++chat.failure_count;
    const Error& error = raised.error.as_error();
    chat.recent.back().response = fmt::format("this turn failed: {}: {}", error.kind, error.message);
    task.warn({}, chat.recent.back().response);
  }
}

// It depends on the command that was running at the time, so replay must be told.
bool is_over(run::Task& task, const Chat& chat) {
  return run::observe(task, "chat.ends", make_map(), [&] { return chat.ends_with_input; }).as_bool();
}

}  // namespace

vm::Routine<Value> hold_chat(run::Task& task, std::string agent_name) {
  const Value declared = task.fiber().instance().declared(agent_name).value_or(Value{});
  Agent& agent = Agent::of(declared, "`nexa chat`");
  Chat& chat = task.attachments().get<Chat>();
  chat.agent = std::move(agent_name);
  while (true) {
    const std::optional<std::string> line = co_await run::prompt_for_line(task, "> ");
    if (line) {
      if (!trim(*line).empty()) co_await take_turn(task, chat, agent, *line);
    } else if (is_over(task, chat)) {
      co_return Value{};
    } else {
      chat.is_left = true;
      co_await run::wait_for_signal(task, std::string{chat_signal}, std::nullopt);
      chat.is_left = false;
    }
  }
}

}  // namespace nexa::agent
