#pragma once

#include <string_view>
#include <vector>

#include "catalog/declaration.h"

namespace nexa {

// The namespace that `path` is or lies in, if it is one that no model may call. Otherwise empty.
std::string_view closed_namespace_of(std::string_view path);

// What `uses PATH` gives an agent: the builtin of that name, or those of that namespace that are tools.
std::vector<const Declaration*> tools_under(const Catalog& catalog, std::string_view path);

}  // namespace nexa
