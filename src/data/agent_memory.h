#pragma once

#include <string_view>

#include "data/pool/operation.h"
#include "value/objects.h"

namespace nexa::data {

// For an effect `db.memory.NAME`, from its arguments.
SharedOperation agent_memory_operation(std::string_view name, const Value& arguments);

}  // namespace nexa::data
