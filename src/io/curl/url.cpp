#include "io/curl/url.h"

#include <fmt/core.h>

#include <stdexcept>

#include "support/text.h"

namespace nexa::io::curl {

Url::Url() : handle_(library().url(), library().url_cleanup) {}

void Url::go_to(const std::string& reference) {
  if (reference.find('\0') != std::string::npos) {
    throw std::invalid_argument("the URL holds a NUL character");
  }
  const CURLUcode code = library().url_set(handle(), CURLUPART_URL, reference.c_str(),
                                           CURLU_ALLOW_SPACE | CURLU_URLENCODE | CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK && code != CURLUE_BAD_SCHEME) {
    throw std::invalid_argument(fmt::format("the URL is not valid: {}", library().url_strerror(code)));
  }
  if (const std::string scheme = part(CURLUPART_SCHEME);
      code != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    throw std::invalid_argument("the URL must start with http:// or https://");
  }
  host_ = to_lower(part(CURLUPART_HOST));
}

std::string Url::origin() const {
  return fmt::format("{}://{}:{}", part(CURLUPART_SCHEME), host_, part(CURLUPART_PORT));
}

std::string Url::part(CURLUPart which) const {
  char* text = nullptr;
  if (library().url_get(handle(), which, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) {
    return {};
  }
  const std::unique_ptr<char, void (*)(void*)> owner(text, library().free);
  return text;
}

}  // namespace nexa::io::curl
