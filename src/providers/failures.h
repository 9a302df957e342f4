#pragma once

#include "providers/provider.h"

// What went wrong, and whether it is worth another attempt. Statuses and codes decide, never wording.
namespace nexa::providers {

// For a status other than 2xx, whatever the body holds. `now` is the time since 1970.
Failure failure_of_response(const io::HttpResponse& response, io::Duration now);
// For the `error` member of a 2xx body or of a chunk.
Failure failure_of_error(const Value& error);
Failure failure_of_transport(const io::HttpFailure& failure);

// The start of a body that is not what was expected, on one line.
std::string excerpt(std::string_view body);

}  // namespace nexa::providers
