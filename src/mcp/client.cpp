#include "mcp/client.h"

#include <algorithm>
#include <unordered_set>

#include "value/display.h"

namespace nexa::mcp {
namespace {

using Kind = Failure::Kind;

constexpr int max_pages = 100;
constexpr std::size_t longest_tool_name = 128;

// Wider than the protocol's own rule, which servers break, but still fit for a header.
bool is_tool_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_tool_name &&
         std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter <= '~'; });
}

class ToolList {
 public:
  // Gives what is wrong with the page, or nothing.
  std::string add(const Value& page) {
    const Value tools = member(page, "tools");
    if (!tools.is_sequence()) return "its answer has no list of tools";
    for (const Value& tool : tools.items()) {
      const std::string name{member_text(tool, "name")};
      const Value schema = member(tool, "inputSchema");
      if (!is_tool_name(name)) return fmt::format("{} is not a tool's name", abbreviate(name));
      if (!names_.insert(name).second) return fmt::format("it lists the tool `{}` twice", name);
      if (!schema.is(Tag::Map)) return fmt::format("its tool `{}` has no `inputSchema`", name);
      tools_.push_back(make_map(
          {{"name", name}, {"description", member_text(tool, "description")}, {"inputSchema", schema}}));
    }
    const std::string_view cursor = member_text(page, "nextCursor");
    return cursors_.emplace(cursor).second ? "" : "its list of tools repeats a cursor";
  }

  Value take() { return make_list(std::move(tools_)); }

 private:
  std::vector<Value> tools_;
  std::unordered_set<std::string> names_;
  std::unordered_set<std::string> cursors_;
};

struct Closing final : io::Activity {
  std::shared_ptr<Session> session;
};

bool failed_as(const Reply& reply, Kind kind) {
  const auto* failure = std::get_if<Failure>(&reply);
  return failure != nullptr && failure->kind == kind;
}

}  // namespace

io::Pending Client::list_tools(Done done) {
  return launch(gather_tools(), std::move(done));
}

io::Pending Client::connect(Done done) {
  return launch(check_session(), std::move(done));
}

io::Pending Client::call_tool(const std::string& name, const Value& arguments, bool only_reads, Done done) {
  return launch(request("tools/call", make_map({{"name", name}, {"arguments", arguments}}), only_reads),
                std::move(done));
}

io::Pending Client::close(io::Callback done) {
  opening_.reset();
  auto closing = std::make_unique<Closing>();
  closing->session = std::exchange(session_, nullptr);
  closing->session ? closing->session->close(std::move(done)) : done();
  return closing;
}

io::Pending Client::launch(vm::Routine<Reply> routine, Done done) {
  return std::make_unique<Launch<Reply>>(
      world_.loop, std::move(routine), [this, done = std::move(done)](Reply reply) {
        if (auto* failure = std::get_if<Failure>(&reply)) {
          failure->message = without_secrets(failure->message, settings_).text();
        } else {
          reply = without_secrets(std::get<Value>(reply), settings_);
        }
        done(std::move(reply));
      });
}

vm::Routine<Reply> Client::gather_tools() {
  ToolList list;
  Value parameters = make_map();
  for (int page = 0; page < max_pages; ++page) {
    const Reply reply = co_await request("tools/list", parameters, true);
    const auto* result = std::get_if<Value>(&reply);
    if (result == nullptr) co_return reply;
    if (const std::string problem = list.add(*result); !problem.empty())
      co_return Failure{Kind::Refused, problem};
    const std::string_view cursor = member_text(*result, "nextCursor");
    if (cursor.empty()) co_return list.take();
    parameters.own_map().set("cursor", cursor);
  }
  co_return Failure{Kind::Refused, fmt::format("its list of tools has over {} pages", max_pages)};
}

// A call is never sent again, not even to a server that has forgotten its session. So a ping finds out first.
vm::Routine<Reply> Client::check_session() {
  if (session_ && !opening_ && session_->can_expire()) {
    const Value nothing = make_map();
    co_await request_once("ping", nothing);
  }
  begin_opening();
  const std::optional<Failure> failure = co_await wait_until_open();
  if (failure) co_return *failure;
  co_return Value{};
}

vm::Routine<Reply> Client::request(std::string method, Value parameters, bool is_repeatable) {
  const Reply reply = co_await request_once(method, parameters);
  if (!is_repeatable || !failed_as(reply, Kind::SessionGone)) co_return reply;
  co_return co_await request_once(method, parameters);
}

vm::Routine<Reply> Client::request_once(std::string method, Value parameters) {
  begin_opening();
  const std::shared_ptr<Session> session = session_;
  const std::optional<Failure> failure = co_await wait_until_open();
  if (failure) co_return *failure;
  co_return co_await session->request(method, parameters);
}

void Client::begin_opening() {
  if (opening_ || (session_ && !session_->is_lost())) return;
  session_ = std::make_shared<Session>(world_, settings_);
  opening_ = std::make_unique<Launch<Reply>>(world_.loop, session_->open(), [this](const Reply& reply) {
    opening_.reset();
    if (std::holds_alternative<Failure>(reply)) session_.reset();
    for (const auto& waiter : std::exchange(waiters_, {})) {
      if (const auto slot = waiter.lock()) slot->fill(reply);
    }
  });
}

vm::Routine<std::optional<Failure>> Client::wait_until_open() {
  if (!opening_) co_return std::nullopt;
  const auto shared = std::make_shared<Slot<Reply>>(world_.loop);
  waiters_.push_back(shared);
  Slot<Reply>& slot = *shared;
  const Reply reply = co_await slot;
  const auto* failure = std::get_if<Failure>(&reply);
  if (failure == nullptr) co_return std::nullopt;
  co_return Failure{Kind::NotSent, "cannot connect: " + failure->message};
}

}  // namespace nexa::mcp
