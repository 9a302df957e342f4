#pragma once

#include <string_view>

#include "value/objects.h"

namespace nexa::config {

struct NxsFile {
  Value flat_keys = make_map();
  // A map of maps.
  Value blocks = make_map();
};

// Throws ConfigurationError. `path` is only for its message.
NxsFile parse_nxs(std::string_view text, std::string_view path);

}  // namespace nexa::config
