#pragma once

#include <array>
#include <string_view>

#include "value/objects.h"

namespace nexa::open {

inline constexpr std::array<std::string_view, 9> type_names{
    "Int", "Float", "String", "Bool", "Unit", "Json", "Repository", "ChangeRequest", "Patch"};

inline constexpr std::array<std::string_view, 4> capability_names{"repo.read", "sandbox.exec",
                                                                  "sandbox.write", "model.call"};

// Nothing is converted: `1.0` and `true` are no `Int`.
bool has_type(const Value& json, std::string_view type);

}  // namespace nexa::open
