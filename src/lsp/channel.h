#pragma once

#include <optional>
#include <string>

#include "value/objects.h"

namespace nexa::lsp {

// The base protocol: JSON behind a `Content-Length` header, over blocking descriptors.
class Channel {
 public:
  Channel(int input, int output) : input_(input), output_(output) {}

  // Nothing at the end of input, and null for a body that is no JSON. A bad header is a Refusal, since
  // nothing then says where the next message starts.
  std::optional<Value> receive();
  bool has_input() const;
  void send(const Value& message) const;

 private:
  // False at the end of input.
  bool read_more();

  int input_;
  int output_;
  std::string unread_;
};

}  // namespace nexa::lsp
