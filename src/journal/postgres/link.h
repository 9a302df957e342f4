#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/loop.h"
#include "io/postgres.h"

// What the store's two connections have in common.
namespace nexa::journal::postgres {

// For how long a call waits for a server that is away or silent.
constexpr io::Duration patience = std::chrono::seconds(30);

// Never goes back, and unlike the steady clock goes on while the machine sleeps.
io::Duration time_since_boot();

// Throws io::postgres::Error.
std::unique_ptr<io::postgres::Connection> connect(const std::string& url);

// "the store postgres://... cannot be used: REASON"
std::string describe_failure(std::string_view url, std::string_view reason);

// Paces the attempts to reach a server that has gone away.
class Outage {
 public:
  // Pauses before the next attempt. False at once if the outage has outlasted our patience.
  bool wait();
  void end() { start_.reset(); }

 private:
  std::optional<io::Duration> start_;
};

}  // namespace nexa::journal::postgres
