#pragma once

#include <memory>
#include <string_view>

#include "io/curl/library.h"
#include "io/http.h"

namespace nexa::io::curl {

using HeaderList = std::shared_ptr<curl_slist>;

// The headers to send. Throws std::invalid_argument if they or the method could break out of their lines.
HeaderList make_header_list(const HttpRequest& request);

// Takes in one line of a response's head.
void read_head_line(std::string_view line, HttpResponse& response);

}  // namespace nexa::io::curl
