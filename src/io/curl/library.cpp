#include "io/curl/library.h"

#include <fmt/core.h>

#include <stdexcept>

#include "io/shared_library.h"

namespace nexa::io::curl {
namespace {

// 7.80 brought CURLOPT_PREREQFUNCTION, without which a request could be sent twice.
constexpr unsigned oldest_version = CURL_VERSION_BITS(7, 80, 0);

[[noreturn]] void fail(const char* reason) {
  throw std::runtime_error(fmt::format("HTTP needs libcurl 7.80 or later (on Debian, libcurl4): {}", reason));
}

Library load() {
  SharedLibrary shared{"libcurl.so.4"};
  Library functions{};
#define NEXA_FIND(name) functions.name = shared.find<decltype(curl_##name)>("curl_" #name);
  NEXA_CURL_FUNCTIONS(NEXA_FIND)
#undef NEXA_FIND
  if (!shared.failure().empty()) fail(shared.failure().c_str());
  if (const CURLcode code = functions.global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    fail(functions.easy_strerror(code));
  }
  if (functions.version_info(CURLVERSION_NOW)->version_num < oldest_version) {
    fail("this one is older");
  }
  return functions;
}

}  // namespace

const Library& library() {
  static const Library functions = load();
  return functions;
}

}  // namespace nexa::io::curl
