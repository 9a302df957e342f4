#pragma once

#include <span>

#include "value/meter.h"
#include "vm/builtin.h"

namespace nexa::vm {

void pay_for_arguments(const Builtin& builtin, std::span<const Value> arguments);

// A builtin is taken to read each of its arguments once, unless it is known to do less.
inline void meter_call(const Builtin& builtin, std::span<const Value> arguments) {
  if (meter::is_on()) [[unlikely]] {
    pay_for_arguments(builtin, arguments);
  }
}

}  // namespace nexa::vm
