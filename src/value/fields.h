#pragma once

#include "value/objects.h"

namespace nexa {

// What is inside any number of `Ok` and `Some`, which JSON leaves out.
inline const Value& unwrap_success(const Value& value) {
  const Value* content = &value;
  while (content->is(Tag::Ok) || content->is(Tag::Some)) content = &content->unboxed();
  return *content;
}

// A struct as a map of its fields. Any other value is given back as it is.
inline Value struct_as_map(const Value& value) {
  if (!value.is(Tag::Struct)) return value;
  const Record& record = value.as_record();
  Value map = make_map();
  for (std::size_t position = 0; position < record.field_count; ++position) {
    map.own_map().set(record.type->field_names[position], record.fields()[position]);
  }
  return map;
}

}  // namespace nexa
