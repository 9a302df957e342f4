#pragma once

#include <curl/curl.h>

namespace nexa::io::curl {

// The functions of libcurl that we call, without their `curl_`.
// clang-format off
#define NEXA_CURL_FUNCTIONS(X) \
  X(global_init) X(version_info) X(free) X(slist_append) X(slist_free_all) \
  X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_strerror) X(multi_init) \
  X(multi_cleanup) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) X(multi_socket_action) \
  X(multi_info_read) X(url) X(url_cleanup) X(url_get) X(url_set) \
  X(url_strerror)
// clang-format on

struct Library {
#define NEXA_DECLARE(name) decltype(&::curl_##name) name;  // NOLINT(bugprone-macro-parentheses): a declarator
  NEXA_CURL_FUNCTIONS(NEXA_DECLARE)
#undef NEXA_DECLARE
};

// Loads libcurl on the first call, for good. Throws std::runtime_error if it is missing or too old.
const Library& library();

}  // namespace nexa::io::curl
