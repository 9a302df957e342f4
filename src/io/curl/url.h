#pragma once

#include <memory>
#include <string>

#include "io/curl/library.h"

namespace nexa::io::curl {

// An http or https URL, as libcurl's own parser reads it, so that what is checked is what is fetched.
class Url {
 public:
  Url();

  // Goes to a URL, which may be relative to the present one. Throws std::invalid_argument, whose message does
  // not quote the URL because that may hold a password.
  void go_to(const std::string& reference);

  CURLU* handle() const { return handle_.get(); }
  const std::string& host() const { return host_; }
  // Scheme, host and port.
  std::string origin() const;

 private:
  std::string part(CURLUPart which) const;

  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_;
  std::string host_;
};

}  // namespace nexa::io::curl
