#include "io/addresses.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <optional>

#include "support/text.h"

namespace nexa::io {
namespace {

// Gives an IPv4 address in its IPv6 form, so that both ways to write one get the same answer.
std::optional<in6_addr> parse_address(std::string_view host) {
  const std::string_view bare = host.starts_with('[') ? cut(host.substr(1), "]").first : host;
  std::string text(cut(bare, "%").first);
  if (text.find(':') == std::string::npos) {
    text.insert(0, "::ffff:");
  }
  in6_addr address{};
  return ::inet_pton(AF_INET6, text.c_str(), &address) == 1 ? std::optional(address) : std::nullopt;
}

}  // namespace

bool is_loopback(const std::string& host) {
  if (const std::optional<in6_addr> address = parse_address(host)) {
    return IN6_IS_ADDR_V4MAPPED(&*address) ? address->s6_addr[12] == 127 : IN6_IS_ADDR_LOOPBACK(&*address);
  }
  const std::string name = to_lower(host);
  return name == "localhost" || name.ends_with(".localhost");
}

bool is_link_local(const std::string& host) {
  const std::optional<in6_addr> address = parse_address(host);
  if (address && IN6_IS_ADDR_V4MAPPED(&*address)) {
    return address->s6_addr[12] == 169 && address->s6_addr[13] == 254;
  }
  return address && IN6_IS_ADDR_LINKLOCAL(&*address);
}

}  // namespace nexa::io
