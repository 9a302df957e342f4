#include "agent/orchestration/window.h"

#include <algorithm>
#include <array>

#include "agent/orchestration/builtins.h"
#include "agent/orchestration/flow.h"
#include "agent/properties.h"
#include "value/json.h"
#include "vm/intrinsics.h"

namespace nexa::agent {
namespace {

using run::Task;

// In what a task inherits: a list of `{bytes, is_strict}`, innermost last. Each is its own token.
constexpr std::string_view limits_key = "context_limits";
constexpr std::int64_t default_bytes = 100'000;

std::int64_t bytes_of(const Value& limit) {
  return member(limit, "bytes").as_int();
}

Value read_limit(std::string owner, const Value& settings) {
  const Properties properties{std::move(owner), settings};
  return make_map({{"bytes", properties.count("max_tokens", 0).value_or(default_bytes)},
                   {"is_strict", member_text(settings, "strategy") == "strict"}});
}

std::vector<Value>& limits_of(Task& task) {
  Value& limits = task.inherited().own_map().slot(limits_key);
  if (limits.is_null()) limits = make_list();
  return limits.own_items();
}

// With two bytes for the `, ` after it. The last message's share pays for the list's brackets.
std::int64_t json_bytes(const providers::Message& message) {
  return std::ssize(to_json(providers::to_data(message), spaced_json)) + 2;
}

vm::Routine<Value> enter_context(vm::Fiber& fiber, vm::Arguments arguments) {
  co_return limits_of(Task::of(fiber)).emplace_back(read_limit("`with_context`", arguments[0]));
}

vm::Routine<Value> leave_context(vm::Fiber& fiber, vm::Arguments arguments) {
  lift_limit(Task::of(fiber), arguments[0]);
  co_return Value{};
}

// A flow's policies become one, so that a loop does not pile them up.
vm::Routine<Value> set_policy(vm::Fiber& fiber, vm::Arguments arguments) {
  Task& task = Task::of(fiber);
  Value limit = read_limit("`context_policy`", arguments[0]);
  Value& policy = Flow::of(task).policy;
  if (!policy.is_null()) {
    limit.own_map().set("bytes", std::min(bytes_of(limit), bytes_of(policy)));
    lift_limit(task, policy);
  }
  policy = limits_of(task).emplace_back(std::move(limit));
  co_return Value{};
}

constexpr std::array builtins{
    vm::Builtin{{vm::intrinsics::enter_context, "settings"}, enter_context},
    vm::Builtin{{vm::intrinsics::leave_context, "token"}, leave_context},
    vm::Builtin{{vm::intrinsics::context_policy, "settings"}, set_policy},
};

}  // namespace

void fit_window(Task& task, std::string_view agent, const Progress& progress, Window& window) {
  const Value limits = member(task.inherited(), limits_key);
  if (limits.is_null() || limits.items().empty()) return;
  const std::int64_t most_bytes = bytes_of(std::ranges::min(limits.items(), {}, bytes_of));
  const bool is_strict = member(limits.items().back(), "is_strict").as_bool();

  const auto messages = progress.history.messages();
  std::size_t start = is_strict ? window.first_sent : window.turn_start;
  std::int64_t bytes = progress.system ? json_bytes(*progress.system) : 0;
  for (const providers::MessagePointer& message : messages.subspan(start)) bytes += json_bytes(*message);
  if (bytes > most_bytes) {
    raise(kinds::value, "a request of agent `{}` needs {} bytes, but the context is limited to {}{}", agent,
          bytes, most_bytes, is_strict ? ", and the strategy `strict` leaves no turn out" : "");
  }
  // From the newest back, so the work is that of the request and not of the whole session.
  for (std::size_t index = start; index > window.first_sent;) {
    bytes += json_bytes(*messages[--index]);
    if (bytes > most_bytes) break;
    if (messages[index]->starts_turn()) start = index;
  }
  window.first_sent = start;
}

void lift_limit(Task& task, const Value& token) {
  std::erase_if(limits_of(task), [&](const Value& limit) { return limit.as_object() == token.as_object(); });
}

vm::Builtins window_builtins() {
  return builtins;
}

}  // namespace nexa::agent
