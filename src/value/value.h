#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nexa {

class Value;
class String;
class List;
class Map;
class Handle;
struct Record;
struct Box;
struct Error;

enum class Tag : std::uint8_t {
  // An unbound variable, or an optional argument that was left out. No program ever holds one.
  Unset,
  Null,
  None,
  Bool,
  Int,
  Float,
  // The address of a variable or element, which the VM holds while it changes a value in place.
  Place,

  // From here on, the value owns a reference to an Object.
  BigInt,  // Only for what does not fit an Int, so each integer has one form.
  String,
  List,
  Tuple,  // A List that never changes.
  Map,
  Struct,   // A Record.
  Variant,  // A Record.
  Ok,       // A Box.
  Err,      // A Box.
  Some,     // A Box.
  Error,
  Function,  // A Handle that the VM can call.
  Handle,
};

// Counts are not atomic: a value, and all that it holds, stays on the thread that made it.
struct Object {
  std::uint32_t references = 1;
};

// Sixteen bytes. Copying a value shares its object, and changing a shared object copies it first, so
// values behave as if assignment copied them. Only errors and handles have an identity.
class Value {
 public:
  // Implicit on purpose: `map.set("count", 3)`.
  // NOLINTBEGIN(google-explicit-constructor)
  Value() = default;
  template <std::same_as<bool> Bool>
  Value(Bool flag) : payload_{.integer = flag ? 1 : 0}, tag_{Tag::Bool} {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool> && !std::same_as<Integer, char>)
  Value(Integer integer) : payload_{.integer = static_cast<std::int64_t>(integer)}, tag_{Tag::Int} {}
  Value(double number) : payload_{.number = number}, tag_{Tag::Float} {}
  // The text must be valid UTF-8. Raises an OverflowError past the size limit.
  Value(std::string_view text);
  Value(const std::string& text) : Value{std::string_view{text}} {}
  Value(const char* text) : Value{std::string_view{text}} {}
  // NOLINTEND(google-explicit-constructor)

  static Value unset() { return Value{Tag::Unset, Payload{}}; }
  static Value none() { return Value{Tag::None, Payload{}}; }
  static Value place(Value* target) { return Value{Tag::Place, Payload{.place = target}}; }
  // Takes over the one reference of a new object.
  static Value adopt(Tag tag, Object* object) { return Value{tag, Payload{.object = object}}; }

  Value(const Value& other) noexcept : payload_{other.payload_}, tag_{other.tag_} {
    if (is_object()) ++payload_.object->references;
  }
  Value(Value&& other) noexcept : payload_{other.payload_}, tag_{std::exchange(other.tag_, Tag::Null)} {}
  ~Value() { release(tag_, payload_); }

  // The old object is released last, because `other` may live inside it.
  Value& operator=(const Value& other) noexcept { return *this = Value{other}; }
  Value& operator=(Value&& other) noexcept {
    const Payload payload = other.payload_;
    const Tag tag = std::exchange(other.tag_, Tag::Null);
    release(std::exchange(tag_, tag), std::exchange(payload_, payload));
    return *this;
  }

  Tag tag() const { return tag_; }
  bool is(Tag tag) const { return tag_ == tag; }
  bool is_object() const { return tag_ >= Tag::BigInt; }
  bool is_unset() const { return tag_ == Tag::Unset; }
  // `null` or `None`.
  bool is_null() const { return tag_ == Tag::Null || tag_ == Tag::None; }
  bool is_integer() const { return tag_ == Tag::Int || tag_ == Tag::BigInt; }
  bool is_number() const { return is_integer() || tag_ == Tag::Float; }
  bool is_sequence() const { return tag_ == Tag::List || tag_ == Tag::Tuple; }
  bool is_shared() const { return payload_.object->references > 1; }

  // None of these checks the tag. Those that give an object are defined in objects.h.
  bool as_bool() const { return payload_.integer != 0; }
  std::int64_t as_int() const { return payload_.integer; }
  double as_float() const { return payload_.number; }
  Value* as_place() const { return payload_.place; }
  Object* as_object() const { return payload_.object; }
  inline const String& as_string() const;
  inline std::string_view text() const;
  inline const std::vector<Value>& items() const;
  inline const List& as_list() const;
  inline const Map& as_map() const;
  inline const Record& as_record() const;
  inline const Value& unboxed() const;
  inline Error& as_error() const;
  inline Handle& as_handle() const;

  // For changing. Each first gives this value an object of its own, if it shares one.
  inline std::vector<Value>& own_items();
  inline List& own_list();
  inline Map& own_map();
  inline Record& own_record();
  // Takes amortised constant time for each byte. `suffix` may be a view of this string.
  void append_text(std::string_view suffix);

 private:
  union Payload {
    std::int64_t integer = 0;
    double number;
    Value* place;
    Object* object;
  };

  Value(Tag tag, Payload payload) : payload_{payload}, tag_{tag} {}

  static void release(Tag tag, Payload payload) noexcept {
    if (tag >= Tag::BigInt && --payload.object->references == 0) destroy(tag, payload.object);
  }
  // Uses a bounded native stack, however deeply the object nests.
  static void destroy(Tag tag, Object* object) noexcept;
  // Replaces a shared list, map or record by a shallow copy.
  void unshare();

  Payload payload_;
  Tag tag_ = Tag::Null;
};

}  // namespace nexa
