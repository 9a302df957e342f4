#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "serve/http_server.h"

namespace nexa::serve {

// Reads one request from bytes as they come.
class RequestReader {
 public:
  enum class Step : std::uint8_t { NeedsMore, HeadRead, Done, Refused };

  explicit RequestReader(const HttpLimits& limits);
  ~RequestReader();

  // Takes bytes from the front of `input`. It pauses once, at the end of the head.
  Step read(std::string_view& input);

  IncomingRequest& request() { return request_; }
  // These two once the head is read.
  bool is_old_version() const;
  bool keeps_alive() const;
  // Once it has refused.
  const io::HttpResponse& refusal() const { return refusal_; }

 private:
  class Parser;

  Step check_head();
  Step refuse(int status, std::string_view reason);

  const HttpLimits& limits_;
  IncomingRequest request_;
  std::size_t head_bytes_ = 0;
  io::HttpResponse refusal_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace nexa::serve
