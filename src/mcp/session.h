#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "mcp/transport.h"
#include "mcp/waiting.h"

namespace nexa::mcp {

// One conversation with a server: agrees on a version, and pairs replies with requests.
// It outlives its routines. Destroying one of them cancels its request.
class Session {
 public:
  // Starts the server, if it is a child.
  Session(const run::World& world, const ServerSettings& settings);

  // Comes before any request.
  vm::Routine<Reply> open();
  // `parameters` is a map.
  vm::Routine<Reply> request(std::string method, Value parameters);
  // `done` may be called before this returns, and must not destroy the session.
  void close(io::Callback done);

  bool is_lost() const { return loss_.has_value(); }
  bool can_expire() const { return transport_->can_expire(); }

 private:
  class Expectation;

  vm::Routine<Reply> finish_handshake(std::string version);
  vm::Routine<bool> go_sessionless();
  io::Pending start_deadline(Slot<Reply>& slot) const;
  void receive(const Value& message);
  void lose(const std::string& reason);

  io::Loop& loop_;
  const ServerSettings& settings_;
  bool is_sessionless_ = false;
  // Why nothing more can be sent.
  std::optional<std::string> loss_;
  std::int64_t last_id_ = 0;
  std::unordered_map<std::int64_t, Slot<Reply>*> expected_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace nexa::mcp
