#pragma once

#include <string_view>

#include "value/objects.h"

namespace nexa::open {

// A JSON Schema 2020-12 that needs no other. Fails with `schema_unknown`.
Value find_schema(std::string_view name);

// The text of definitions.json, which is JSON Schema with these abbreviations:
//
//   "NAME", "NAME?"   That definition; or that or null.
//   [SCHEMA]          An array of those.
//   "properties"      Makes it an object with no other members. All are required but those under "optional",
//                     unless it has "required" itself.
//   "method"          A JSON-RPC call of one of these methods. The rest describes its "params".
std::string_view schema_definitions();

}  // namespace nexa::open
