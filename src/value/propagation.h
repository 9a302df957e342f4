#pragma once

#include "value/display.h"
#include "value/objects.h"

namespace nexa {

// What `?` raises for the payload of an `Err`, or for null in the case of `None`.
inline Value propagated_error(const Value& payload) {
  if (payload.is(Tag::Error)) {
    payload.as_error().also_match(kinds::propagation);
    return payload;
  }
  Value error = make_error(kinds::propagation, display(payload));
  error.as_error().payload = payload;
  return error;
}

}  // namespace nexa
