#include "vm/type.h"

#include <algorithm>

#include "support/text.h"
#include "value/limits.h"

namespace nexa::vm {
namespace {

using Kind = Type::Kind;

class Fitting {
 public:
  // What lies deeper than the limit is taken on trust.
  bool fits(const Value& value, const Type& type) {
    if (depth_ == limits::nesting) return true;
    ++depth_;
    const bool result = fits_here(value, type);
    --depth_;
    return result;
  }

 private:
  bool fits_here(const Value& value, const Type& type) {
    switch (type.kind) {
      case Kind::Any: return true;
      case Kind::Null: return value.is_null();
      case Kind::Bool: return value.is(Tag::Bool);
      case Kind::Int: return value.is_integer();
      case Kind::Float: return value.is_number();
      case Kind::Str: return value.is(Tag::String);
      case Kind::List: return value.is(Tag::List) && items_fit(value.as_list(), type);
      case Kind::Tuple: return value.is(Tag::Tuple) && positions_fit(value.items(), type);
      case Kind::Dict: return value.is(Tag::Map) && entries_fit(value.as_map(), type);
      case Kind::Option: return value.is_null() || box_fits(value, Tag::Some, type, 0);
      case Kind::Result: return box_fits(value, Tag::Ok, type, 0) || box_fits(value, Tag::Err, type, 1);
      case Kind::Optional:
        return value.is_null() || box_fits(value, Tag::Some, type, 0) || fits_argument(value, type, 0);
      case Kind::Union:
        return std::ranges::any_of(type.arguments, [&](const Type* each) { return fits(value, *each); });
      case Kind::Struct: return value.is(Tag::Struct) && value.as_record().type->name == type.name;
      case Kind::Enum: return value.is(Tag::Variant) && value.as_record().type->name == type.name;
      case Kind::Protocol: return value.is(Tag::Map) && fields_fit(value.as_map(), type);
      case Kind::Alias: return fits_argument(value, type, 0);
    }
    return false;
  }

  bool fits_argument(const Value& value, const Type& type, std::size_t index) {
    return index >= type.arguments.size() || fits(value, *type.arguments[index]);
  }

  bool box_fits(const Value& value, Tag tag, const Type& type, std::size_t index) {
    return value.is(tag) && fits_argument(value.unboxed(), type, index);
  }

  bool items_fit(const List& list, const Type& type) {
    return type.arguments.empty() ||
           list.all_pass(type.id, [&](const Value& item) { return fits(item, *type.arguments[0]); });
  }

  bool positions_fit(const std::vector<Value>& items, const Type& type) {
    const auto item_fits = [&](const Value& item, const Type* wanted) { return fits(item, *wanted); };
    return type.arguments.empty() || std::ranges::equal(items, type.arguments, item_fits);
  }

  bool entries_fit(const Map& map, const Type& type) {
    return type.arguments.empty() || map.all_pass(type.id, [&](const Map::Item& item) {
      return fits_argument(item.key, type, 0) && fits_argument(item.value, type, 1);
    });
  }

  bool fields_fit(const Map& map, const Type& type) {
    return std::ranges::all_of(type.fields, [&](const Type::Field& field) {
      const Value* value = map.find_text(field.name);
      return value != nullptr ? fits(*value, *field.type) : field.type->kind == Kind::Optional;
    });
  }

  std::size_t depth_ = 0;
};

std::string describe_arguments(const Type& type, std::string_view separator) {
  std::vector<std::string> parts;
  parts.reserve(type.arguments.size());
  for (const Type* argument : type.arguments) parts.push_back(describe(*argument));
  return join(parts, separator);
}

std::string describe_generic(std::string name, const Type& type) {
  return type.arguments.empty() ? std::move(name)
                                : fmt::format("{}[{}]", name, describe_arguments(type, ", "));
}

}  // namespace

bool fits(const Value& value, const Type& type) {
  return Fitting{}.fits(value, type);
}

std::string describe(const Type& type) {
  switch (type.kind) {
    case Kind::Any: return type.name.empty() ? "any" : type.name;
    case Kind::Null: return "null";
    case Kind::Bool: return "bool";
    case Kind::Int: return "int";
    case Kind::Float: return "float";
    case Kind::Str: return "str";
    case Kind::List: return describe_generic("list", type);
    case Kind::Tuple: return describe_generic("tuple", type);
    case Kind::Dict: return describe_generic("dict", type);
    case Kind::Option: return describe_generic("Option", type);
    case Kind::Result: return describe_generic("Result", type);
    case Kind::Optional: return describe_arguments(type, "") + "?";
    case Kind::Union: return describe_arguments(type, " | ");
    default: return type.name;
  }
}

}  // namespace nexa::vm
