#pragma once

#include <string>

#include "value/objects.h"

namespace nexa {

// `KIND: MESSAGE` of what `action` raises.
template <class Action>
std::string failure_of(const Action& action) {
  try {
    action();
  } catch (const Raised& raised) {
    return raised.error.as_error().kind + ": " + raised.error.as_error().message;
  }
  return "nothing was raised";
}

}  // namespace nexa

#define EXPECT_RAISES(expression, start) \
  EXPECT_EQ(nexa::failure_of([&] { (void)(expression); }).substr(0, std::string_view{start}.size()), start)
