#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/files.h"

// Where a server listens, and which requests were really meant for it.
namespace nexa::serve {

struct ListenAddress {
  // A name or a numeric address. One of IPv6 is in brackets.
  std::string host = "127.0.0.1";
  // With 0, the system chooses.
  std::uint16_t port = 0;
};

// From `[HOST:]PORT`. Throws a Refusal.
ListenAddress parse_listen_address(std::string_view text);

// Of `HOST[:PORT]`, in lower case.
std::string host_name(std::string_view authority);

class Listener {
 public:
  // Throws a Refusal if the address cannot be had.
  explicit Listener(ListenAddress address);

  int descriptor() const { return socket_.get(); }
  // `http://HOST:PORT`, with the port that it got.
  std::string origin() const;
  // A connection that does not block, and where it comes from. Empty, with `errno` set, if there is none.
  io::Descriptor accept(std::string& peer) const;
  void close() { socket_ = {}; }

  // Whether a request with these headers may be served. A web page can make a browser send one here, from
  // its own origin or under its own name with this machine's address.
  bool admits(std::string_view host, std::optional<std::string_view> origin) const;

 private:
  ListenAddress address_;
  io::Descriptor socket_;
};

}  // namespace nexa::serve
