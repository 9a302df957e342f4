// The channels of `std.concurrent`. They need no journal: the scheduler alone decides who gets what.

#include <algorithm>
#include <deque>
#include <list>

#include "run/waits.h"
#include "stdlib/handlers.h"
#include "stdlib/namespaces.h"
#include "value/display.h"
#include "value/operators.h"
#include "vm/instance.h"

namespace nexa::stdlib {
namespace {

using run::Task;
using vm::Arguments;
using vm::Fiber;
using vm::Routine;

struct Channel {
  std::deque<Value> queue;
  bool is_closed = false;
  run::WaitList receivers;
};

class ChannelEnd final : public Handle {
 public:
  ChannelEnd(std::string_view role, std::shared_ptr<Channel> channel)
      : role_{role}, channel_{std::move(channel)} {}

  std::string_view type_name() const override { return role_; }
  std::string display() const override { return fmt::format("<{}>", role_); }
  Channel& channel() const { return *channel_; }

 private:
  std::string_view role_;
  std::shared_ptr<Channel> channel_;
};

// An empty role stands for either.
Channel& channel_in(const Value& value, std::string_view role) {
  const auto* end = handle_cast<ChannelEnd>(value);
  if (end == nullptr || (!role.empty() && end->type_name() != role)) {
    raise(kinds::type, "expected a channel's {}, got {}", role.empty() ? "end" : role, abbreviate(value));
  }
  return end->channel();
}

Value take(Channel& channel) {
  if (channel.queue.empty()) return {};
  Value first = std::move(channel.queue.front());
  channel.queue.pop_front();
  return first;
}

bool holds_value(const Channel* channel) {
  return !channel->queue.empty();
}

bool is_closed(const Channel* channel) {
  return channel->is_closed;
}

bool is_decided(const std::vector<Channel*>& channels) {
  return std::ranges::any_of(channels, holds_value) || std::ranges::all_of(channels, is_closed);
}

Routine<Value> wait_until_decided(Task& task, const std::vector<Channel*>& channels) {
  std::list<run::WaitList::Membership> memberships;
  for (Channel* channel : channels) memberships.emplace_back(channel->receivers, task);
  while (!is_decided(channels)) co_await task.wait();
  co_return Value{};
}

// Returns once one of them holds a value, all are closed, or the time has run out.
Routine<> wait_for_any(Task& task, const std::vector<Channel*>& channels, const Value& timeout) {
  const std::optional<io::Duration> limit =
      timeout.is_null() ? std::nullopt : std::optional{to_delay(timeout)};
  if (is_decided(channels)) co_return;

  Routine<Value> waiting = wait_until_decided(task, channels);
  if (limit) waiting = run::with_time_limit(task, *limit, std::move(waiting));
  vm::Completion waited = co_await vm::capture(std::move(waiting));
  // A sender wakes one receiver. This one may leave the value to the next.
  for (Channel* channel : channels) {
    if (holds_value(channel)) channel->receivers.wake_one();
  }
  std::move(waited).unwrap();
}

Value channel(Arguments /*arguments*/) {
  const auto shared = std::make_shared<Channel>();
  return make_list({make_handle<ChannelEnd>("sender", shared), make_handle<ChannelEnd>("receiver", shared)});
}

Value send(Arguments arguments) {
  Channel& channel = channel_in(arguments[0], "sender");
  if (channel.is_closed) return false;
  channel.queue.push_back(std::move(arguments[1]));
  channel.receivers.wake_one();
  return true;
}

// Serves `recv`, which has no second argument, and `recv_timeout`.
Routine<Value> receive(Fiber& fiber, Arguments arguments) {
  const std::vector<Channel*> channels{&channel_in(arguments[0], "receiver")};
  const Value timeout = arguments.size() > 1 ? arguments[1] : Value{};
  co_await wait_for_any(Task::of(fiber), channels, timeout);
  co_return take(*channels.front());
}

Routine<Value> try_receive(Fiber& fiber, Arguments arguments) {
  Channel& channel = channel_in(arguments[0], "receiver");
  if (channel.queue.empty() && !channel.is_closed) co_await run::note_empty_poll(Task::of(fiber));
  co_return take(channel);
}

// Any other handle that can be closed has the method `$close`.
Routine<Value> close(Fiber& fiber, Arguments arguments) {
  if (fiber.instance().library().method(type_name(arguments[0]), "$close") != nullptr) {
    const Routine<Value> closing = fiber.call_method(arguments[0], "$close", {});
    co_return co_await closing;
  }
  Channel& channel = channel_in(arguments[0], "");
  channel.receivers.wake_all();
  co_return !std::exchange(channel.is_closed, true);
}

Routine<Value> select(Fiber& fiber, Arguments arguments) {
  const std::vector<Value>& ends = arguments[0].items();
  std::vector<Channel*> channels;
  channels.reserve(ends.size());
  for (const Value& end : ends) channels.push_back(&channel_in(end, "receiver"));
  co_await wait_for_any(Task::of(fiber), channels, arguments[1]);

  const auto chosen = std::ranges::find_if(channels, holds_value);
  if (chosen == channels.end()) {
    co_return make_map(
        {{"status", is_decided(channels) ? "closed" : "timeout"}, {"channel", {}}, {"value", {}}});
  }
  const Value& end = ends[static_cast<std::size_t>(chosen - channels.begin())];
  co_return make_map({{"status", "ok"}, {"channel", end}, {"value", take(**chosen)}});
}

constexpr EffectClass pure = EffectClass::Pure;

const vm::Builtin builtins[] = {
    {{"channel", "", "A sender and a receiver, as `[tx, rx]`.", pure, "std.concurrent.channel"}, channel},
    {{"send", "tx, value", "Queues a value. False if the channel is closed.", pure, "std.concurrent.send"},
     send},
    {{"recv", "rx", "Waits for the next value. Null once the channel is closed and empty.", pure,
      "std.concurrent.recv"},
     receive},
    {{"recv_timeout", "rx, ms", "As `recv`, but null after the duration.", EffectClass::Read,
      "std.concurrent.recv_timeout"},
     receive},
    {{"try_recv", "rx", "As `recv`, but null at once.", pure, "std.concurrent.try_recv"}, try_receive},
    {{"close", "rx", "Closes a channel, `db` or `kv`. False for a channel that was closed.", pure,
      "std.concurrent.close"},
     close},
    {{"select", "channels: list|tuple, timeout_ms = null",
      "Takes a value from the first listed receiver that has one.", EffectClass::Read,
      "std.concurrent.select"},
     select},
};

}  // namespace

vm::Builtins channel_builtins() {
  return builtins;
}

}  // namespace nexa::stdlib
