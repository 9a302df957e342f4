#include "open/source/types.h"

#include "open/patch/patch.h"

namespace nexa::open {

bool has_type(const Value& json, std::string_view type) {
  if (type == "Int") return json.is_integer();
  if (type == "Float") return json.is_number();
  if (type == "String") return json.is(Tag::String);
  if (type == "Bool") return json.is(Tag::Bool);
  if (type == "Unit") return json.is_null();
  if (type == "Repository" || type == "ChangeRequest") return json.is(Tag::Map);
  if (type == "Patch") return has_patch_shape(json);
  return type == "Json";
}

}  // namespace nexa::open
