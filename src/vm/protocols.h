#pragma once

#include <string>
#include <string_view>

namespace nexa::vm {

// Under this name `Instance::declared` gives a protocol, as a TypeHandle.
inline std::string protocol_key(std::string_view name) {
  return "$protocol " + std::string{name};
}

}  // namespace nexa::vm
