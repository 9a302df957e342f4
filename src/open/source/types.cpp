#include "open/source/types.h"

#include <algorithm>

namespace nexa::open {
namespace {

bool has_just(const Value& json, std::initializer_list<std::string_view> keys) {
  return json.is(Tag::Map) && json.as_map().size() == keys.size() &&
         std::ranges::all_of(keys, [&](std::string_view key) { return json.as_map().find_text(key); });
}

bool is_change(const Value& json) {
  const auto is_text_or_null = [&](std::string_view key) {
    return member(json, key).is(Tag::String) || member(json, key).is_null();
  };
  return has_just(json, {"path", "before_digest", "content"}) && member(json, "path").is(Tag::String) &&
         is_text_or_null("before_digest") && is_text_or_null("content");
}

// Whether it fits a repository is a question for later.
bool is_patch(const Value& json) {
  const Value changes = member(json, "changes");
  return has_just(json, {"base_digest", "changes"}) && member(json, "base_digest").is(Tag::String) &&
         changes.is(Tag::List) && std::ranges::all_of(changes.items(), is_change);
}

}  // namespace

bool has_type(const Value& json, std::string_view type) {
  if (type == "Int") return json.is_integer();
  if (type == "Float") return json.is_number();
  if (type == "String") return json.is(Tag::String);
  if (type == "Bool") return json.is(Tag::Bool);
  if (type == "Unit") return json.is_null();
  if (type == "Repository" || type == "ChangeRequest") return json.is(Tag::Map);
  if (type == "Patch") return is_patch(json);
  return type == "Json";
}

}  // namespace nexa::open
