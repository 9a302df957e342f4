#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "value/objects.h"

namespace nexa::vm {

// An annotation at run time. The compiled program owns it. Declared types may refer to themselves, so
// whoever walks one must watch for a protocol, struct or alias that it is already inside.
struct Type {
  enum class Kind : std::uint8_t {
    Any,  // Also a name that nothing declares, which is kept in `name`.
    Null,
    Bool,
    Int,
    Float,  // An int fits too.
    Str,
    List,      // `arguments` is empty, or the items' type.
    Tuple,     // `arguments` is empty, or one type for each item.
    Dict,      // `arguments` is empty, or the keys' type and the values'.
    Option,    // `arguments` is empty, or the content's type.
    Result,    // `arguments` is the types of `Ok` and `Err`, as far as they were written.
    Optional,  // `T?`; `arguments` is `T`.
    Union,     // `arguments` is the alternatives.
    Struct,    // Has `name` and `fields`.
    Enum,      // Has `name` and `variants`.
    Protocol,  // Has `name` and `fields`. Quoted field types are already resolved.
    Alias,     // Has `name`, and perhaps a `claim`; `arguments` is the type that it stands for.
  };

  struct Field {
    std::string name;
    // Never null.
    const Type* type = nullptr;
  };

  Kind kind = Kind::Any;
  std::string name;
  std::vector<const Type*> arguments;
  // In declared order.
  std::vector<Field> fields;
  std::vector<std::string> variants;
  // The text after `@`.
  std::string claim;
  // Under this a list or map remembers that it fitted.
  Review::TestId id = 0;
};

// Nothing is converted, and no claim is judged.
bool fits(const Value& value, const Type& type);

// As a program would write it: `list[int]`, `str?`, `Ticket`.
std::string describe(const Type& type);

// How a type is passed to an intrinsic.
class TypeHandle final : public Handle {
 public:
  explicit TypeHandle(const Type& type) : type_{type} {}

  const Type& type() const { return type_; }
  std::string_view type_name() const override { return "type"; }
  std::string display() const override { return describe(type_); }

 private:
  const Type& type_;
};

}  // namespace nexa::vm
