#pragma once

#include "run/attachments.h"
#include "vm/fiber.h"

namespace nexa::run {

// What higher layers keep for one call of a flow, such as its hooks. The tasks that it starts share it.
class FlowState final : public Handle {
 public:
  // Of the fiber's innermost flow. It is made at first use, since leaving a flow without one costs nothing.
  static const Value& of(vm::Fiber& fiber) {
    Value& state = fiber.flow_state();
    if (state.is_null()) state = make_handle<FlowState>();
    return state;
  }

  std::string_view type_name() const override { return "flow"; }
  std::string display() const override { return "<flow>"; }

  Attachments attachments;
};

}  // namespace nexa::run
