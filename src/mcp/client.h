#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "mcp/session.h"

namespace nexa::mcp {

// The tools of one server. It opens a session when one is first needed, and another if that is lost.
// It outlives its activities, and its replies hold none of the settings' secrets.
class Client {
 public:
  using Done = std::function<void(Reply)>;

  Client(const run::World& world, ServerSettings settings) : world_{world}, settings_{std::move(settings)} {}

  // Gives a list of `{name, description, inputSchema}`.
  [[nodiscard]] io::Pending list_tools(Done done);
  // Makes sure of a session that a call can be sent in. Gives null.
  [[nodiscard]] io::Pending connect(Done done);
  // Gives the result object. The call is sent at most once, unless it only reads.
  [[nodiscard]] io::Pending call_tool(const std::string& name, const Value& arguments, bool only_reads,
                                      Done done);
  // `done` may be called before this returns. Destroying the activity kills the server, if it is a child.
  [[nodiscard]] io::Pending close(io::Callback done);

 private:
  io::Pending launch(vm::Routine<Reply> routine, Done done);
  vm::Routine<Reply> gather_tools();
  vm::Routine<Reply> check_session();
  vm::Routine<Reply> request(std::string method, Value parameters, bool is_repeatable);
  vm::Routine<Reply> request_once(std::string method, Value parameters);
  // Afterwards `session_` is open or opening.
  void begin_opening();
  vm::Routine<std::optional<Failure>> wait_until_open();

  const run::World& world_;
  ServerSettings settings_;
  // Shared with the requests that are under way in it.
  std::shared_ptr<Session> session_;
  // Null unless the session is being opened. It belongs to no request, since any of them may be abandoned.
  io::Pending opening_;
  std::vector<std::weak_ptr<Slot<Reply>>> waiters_;
};

}  // namespace nexa::mcp
