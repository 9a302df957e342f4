#pragma once

#include <memory>

#include "io/event_loop.h"
#include "io/http.h"

namespace nexa::io {

// HTTP/1.1 on libcurl, which is loaded by the first request. Certificates are verified, and the usual proxy
// variables are obeyed except for loopback hosts. The client outlives its requests.
//
// A `timeout` or `max_body_bytes` of zero means no limit. Both cover a streamed body too, the timeout covers
// all redirects together, and the size counts bytes after decompression. Only GET and HEAD are redirected,
// since anything else would be sent twice.
std::unique_ptr<HttpClient> make_http_client(EventLoop& loop);

}  // namespace nexa::io
