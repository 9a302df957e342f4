#include "journal/postgres/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include "journal/postgres/format.h"

namespace nexa::journal::postgres {
namespace {

// Well within the second that an owner has to show itself once it is missed.
constexpr io::Duration longest_pause = std::chrono::milliseconds(100);

}  // namespace

io::Duration time_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + io::Duration(now.tv_nsec / 1000);
}

std::unique_ptr<io::postgres::Connection> connect(const std::string& url) {
  auto connection = std::make_unique<io::postgres::Connection>(url);
  connection->set_patience(patience);
  connection->execute_script(session_settings);
  return connection;
}

std::string describe_failure(std::string_view url, std::string_view reason) {
  return fmt::format("the store {} cannot be used: {}", io::postgres::without_password(url), reason);
}

bool Outage::wait() {
  const io::Duration now = time_since_boot();
  const io::Duration length = now - start_.emplace(start_.value_or(now));
  if (length > patience) return false;
  std::this_thread::sleep_for(std::min(length, longest_pause));
  return true;
}

}  // namespace nexa::journal::postgres
