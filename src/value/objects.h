#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "value/error.h"
#include "value/list.h"
#include "value/map.h"
#include "value/string.h"
#include "value/value.h"

// Include this header to work with values of every kind.
namespace nexa {

struct Box : Object {
  Value content;
};

// A struct, or one variant of an enum. The compiled program owns it, and must outlive its records.
struct RecordType {
  // Of the struct or the enum.
  std::string name;
  // Empty for a struct.
  std::string variant;
  // One for each field. A variant's field may have an empty name.
  std::vector<std::string> field_names;
};

// The fields are stored directly after this header, in the same allocation.
struct Record : Object {
  std::uint32_t field_count = 0;
  const RecordType* type = nullptr;

  std::span<Value> fields() { return {reinterpret_cast<Value*>(this + 1), field_count}; }
  std::span<const Value> fields() const { return {reinterpret_cast<const Value*>(this + 1), field_count}; }
};

// A value that a higher layer defines: a function, agent, task, channel or Python object.
// Copies share it, and it is compared by identity.
class Handle : public Object {
 public:
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;

  // What `type()` gives. Methods are declared under this name: `agent.run`.
  virtual std::string_view type_name() const = 0;
  virtual std::string display() const = 0;
  virtual std::optional<Value> field(std::string_view /*name*/) const { return std::nullopt; }
  virtual bool is_true() const { return true; }
  // An object in the Python worker. The VM forwards what is done to it.
  virtual bool is_foreign() const { return false; }
  // What stands for it in JSON. Without one, writing it as JSON is a TypeError.
  virtual std::optional<Value> as_data() const { return std::nullopt; }
};

inline const String& Value::as_string() const {
  return *static_cast<const String*>(payload_.object);
}
inline std::string_view Value::text() const {
  return as_string().view();
}
inline const List& Value::as_list() const {
  return *static_cast<const List*>(payload_.object);
}
inline const std::vector<Value>& Value::items() const {
  return as_list().items();
}
inline const Map& Value::as_map() const {
  return *static_cast<const Map*>(payload_.object);
}
inline const Record& Value::as_record() const {
  return *static_cast<const Record*>(payload_.object);
}
inline const Value& Value::unboxed() const {
  return static_cast<const Box*>(payload_.object)->content;
}
inline Error& Value::as_error() const {
  return *static_cast<Error*>(payload_.object);
}
inline Handle& Value::as_handle() const {
  return *static_cast<Handle*>(payload_.object);
}

inline List& Value::own_list() {
  if (is_shared()) unshare();
  return *static_cast<List*>(payload_.object);
}

inline std::vector<Value>& Value::own_items() {
  return own_list().edit();
}

inline Map& Value::own_map() {
  if (is_shared()) unshare();
  return *static_cast<Map*>(payload_.object);
}

inline Record& Value::own_record() {
  if (is_shared()) unshare();
  return *static_cast<Record*>(payload_.object);
}

Value make_list(std::vector<Value> items = {});
Value make_tuple(std::vector<Value> items);
Value make_map(std::initializer_list<Map::Item> items = {});
// `tag` is Ok, Err or Some.
Value make_box(Tag tag, Value content);
// Moves the fields out of `fields`.
Value make_record(const RecordType& type, std::span<Value> fields);

template <std::derived_from<Handle> Kind, class... Arguments>
Value make_handle(Arguments&&... arguments) {
  return Value::adopt(Tag::Handle, new Kind(std::forward<Arguments>(arguments)...));
}

// Null if the value is no handle of that kind.
template <std::derived_from<Handle> Kind>
Kind* handle_cast(const Value& value) {
  return value.tag() >= Tag::Function ? dynamic_cast<Kind*>(&value.as_handle()) : nullptr;
}

// For reading JSON leniently: null if `container` is no map or lacks the key.
Value member(const Value& container, std::string_view key);
// The same, but empty unless the member is a string. The view lasts as long as `container`.
std::string_view member_text(const Value& container, std::string_view key);

}  // namespace nexa
