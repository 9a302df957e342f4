#include "agent/typed_json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_set>

#include "support/text.h"
#include "value/display.h"
#include "value/json.h"
#include "value/operators.h"

namespace nexa::agent {
namespace {

using Kind = vm::Type::Kind;

constexpr std::size_t max_schema_parts = 100'000;
constexpr int max_depth = 256;
// Unions of protocols that hold each other could take exponential time.
constexpr std::size_t max_failed_alternatives = 10'000'000;

Value of_type(std::string_view name) {
  return make_map({{"type", name}});
}

class SchemaWriter {
 public:
  Value write_root(const std::vector<Property>& properties) {
    Value schema = write_object(properties);
    if (!definitions_.as_map().empty()) schema.own_map().set("$defs", definitions_);
    return schema;
  }

 private:
  Value write_object(const std::vector<Property>& properties) {
    Value schemas = make_map();
    std::vector<Value> required;
    for (const Property& property : properties) {
      schemas.own_map().set(property.name, property.type == nullptr ? make_map() : write(*property.type));
      if (property.is_required) required.emplace_back(property.name);
    }
    return make_map(
        {{"type", "object"}, {"properties", schemas}, {"required", make_list(std::move(required))}});
  }

  Value write(const vm::Type& type) {
    if (++parts_ > max_schema_parts) raise(kinds::type, "the type is too large to describe to a model");
    switch (type.kind) {
      case Kind::Any: return make_map();
      case Kind::Null: return of_type("null");
      case Kind::Bool: return of_type("boolean");
      case Kind::Int: return of_type("integer");
      case Kind::Float: return of_type("number");
      case Kind::Str: return of_type("string");
      case Kind::List: return make_map({{"type", "array"}, {"items", write_argument(type, 0)}});
      case Kind::Tuple: return write_tuple(type);
      case Kind::Dict: return write_dict(type);
      case Kind::Option:
      case Kind::Optional:
        return make_map({{"anyOf", make_list({write_argument(type, 0), of_type("null")})}});
      case Kind::Union: return make_map({{"anyOf", write_arguments(type)}});
      case Kind::Protocol:
      case Kind::Alias: return write_declared(type);
      case Kind::Result:
      case Kind::Struct:
      case Kind::Enum: break;
    }
    raise(kinds::type, "a model cannot give a `{}`; use a protocol or a plain type", vm::describe(type));
  }

  Value write_argument(const vm::Type& type, std::size_t index) {
    return index < type.arguments.size() ? write(*type.arguments[index]) : make_map();
  }

  Value write_arguments(const vm::Type& type) {
    std::vector<Value> schemas;
    schemas.reserve(type.arguments.size());
    for (const vm::Type* argument : type.arguments) schemas.push_back(write(*argument));
    return make_list(std::move(schemas));
  }

  Value write_tuple(const vm::Type& type) {
    if (type.arguments.empty()) return make_map({{"type", "array"}, {"items", make_map()}});
    const std::size_t size = type.arguments.size();
    return make_map({{"type", "array"},
                     {"prefixItems", write_arguments(type)},
                     {"items", make_map()},
                     {"minItems", size},
                     {"maxItems", size}});
  }

  Value write_dict(const vm::Type& type) {
    if (type.arguments.size() < 2) return of_type("object");
    return make_map({{"type", "object"}, {"additionalProperties", write(*type.arguments[1])}});
  }

  // Written in place, which more servers understand, and defined as well only if it holds itself.
  Value write_declared(const vm::Type& type) {
    if (!open_.insert(&type).second) {
      recursive_.insert(&type);
      return make_map({{"$ref", "#/$defs/" + type.name}});
    }
    std::vector<Property> properties;
    properties.reserve(type.fields.size());
    for (const auto& field : type.fields)
      properties.push_back({field.name, field.type, !is_optional(field.type)});
    Value schema = type.kind == Kind::Protocol ? write_object(properties) : write_argument(type, 0);
    if (!type.claim.empty()) schema.own_map().set("description", type.claim);
    open_.erase(&type);
    if (recursive_.contains(&type)) definitions_.own_map().set(type.name, schema);
    return schema;
  }

  Value definitions_ = make_map();
  std::unordered_set<const vm::Type*> open_;
  std::unordered_set<const vm::Type*> recursive_;
  std::size_t parts_ = 0;
};

using Converted = std::optional<Value>;

Value number_in(const Value& value) {
  return value.is(Tag::String) ? try_parse_json(value.text()).value_or(Value{}) : value;
}

Converted to_int(const Value& value) {
  Value number = number_in(value);
  if (number.is_integer()) return number;
  // Past this, a float does not say which integer was meant.
  constexpr double exact_limit = 9007199254740992.0;
  if (!number.is(Tag::Float) || std::trunc(number.as_float()) != number.as_float()) return std::nullopt;
  if (std::abs(number.as_float()) > exact_limit) return std::nullopt;
  return static_cast<std::int64_t>(number.as_float());
}

Converted to_float(const Value& value) {
  Value number = number_in(value);
  if (number.is(Tag::BigInt)) return number;
  return number.is_number() && std::isfinite(to_double(number)) ? Converted{to_double(number)} : std::nullopt;
}

Converted to_bool(const Value& value) {
  constexpr std::array<std::string_view, 7> truths{"true", "yes", "on", "t", "y", "1", "1.0"};
  constexpr std::array<std::string_view, 7> falsehoods{"false", "no", "off", "f", "n", "0", "0.0"};
  if (!value.is(Tag::Bool) && !value.is(Tag::String) && !value.is_number()) return std::nullopt;
  const std::string word = to_lower(trim(display(value)));
  if (std::ranges::count(truths, word) > 0) return true;
  if (std::ranges::count(falsehoods, word) > 0) return false;
  return std::nullopt;
}

class Conformer {
 public:
  Value conform_root(const Value& value, const vm::Type& type) {
    if (Converted converted = convert(value, type, 0)) return std::move(*converted);
    if (place_.starts_with('.')) place_.erase(0, 1);
    const std::string problem = found_.is_unset() ? "it is missing" : "got " + abbreviate(found_);
    raise(kinds::validation, "{}{}expected {}, but {}", place_, place_.empty() ? "" : ": ",
          describe_expected(), problem);
  }

 private:
  std::string describe_expected() const {
    return expected_->kind == Kind::Protocol ? "a JSON object" : vm::describe(*expected_);
  }

  Converted refuse(const Value& value, const vm::Type& type) {
    place_.clear();
    expected_ = &type;
    found_ = value;
    return std::nullopt;
  }

  Converted within(std::string_view step) {
    place_.insert(0, step);
    return std::nullopt;
  }

  Converted convert(const Value& value, const vm::Type& type, int depth) {
    if (depth > max_depth) raise(kinds::validation, "the value is nested too deeply");
    const auto or_refuse = [&](const Converted& converted) {
      return converted ? converted : refuse(value, type);
    };
    switch (type.kind) {
      case Kind::Bool: return or_refuse(to_bool(value));
      case Kind::Int: return or_refuse(to_int(value));
      case Kind::Float: return or_refuse(to_float(value));
      case Kind::List:
      case Kind::Tuple: return convert_sequence(value, type, depth);
      case Kind::Dict: return convert_dict(value, type, depth);
      case Kind::Optional: return value.is_null() ? value : convert_as(value, type, 0, depth);
      case Kind::Option: return convert_option(value, type, depth);
      case Kind::Union: return convert_union(value, type, depth);
      case Kind::Protocol: return convert_protocol(value, type, depth);
      case Kind::Alias: return convert_as(value, type, 0, depth);
      default: return vm::fits(value, type) ? value : refuse(value, type);
    }
  }

  Converted convert_as(const Value& value, const vm::Type& type, std::size_t argument, int depth) {
    return argument < type.arguments.size() ? convert(value, *type.arguments[argument], depth + 1) : value;
  }

  Converted convert_option(const Value& value, const vm::Type& type, int depth) {
    if (value.is_null()) return Value::none();
    const Converted content = convert_as(value, type, 0, depth);
    return content ? make_box(Tag::Some, *content) : content;
  }

  Converted convert_sequence(const Value& value, const vm::Type& type, int depth) {
    const bool is_tuple = type.kind == Kind::Tuple;
    if (!value.is_sequence()) return refuse(value, type);
    if (is_tuple && !type.arguments.empty() && value.items().size() != type.arguments.size()) {
      return refuse(value, type);
    }
    std::vector<Value> items;
    for (const Value& item : value.items()) {
      Converted converted = convert_as(item, type, is_tuple ? items.size() : 0, depth);
      if (!converted) return within(fmt::format("[{}]", items.size()));
      items.push_back(std::move(*converted));
    }
    return is_tuple ? make_tuple(std::move(items)) : make_list(std::move(items));
  }

  Converted convert_dict(const Value& value, const vm::Type& type, int depth) {
    if (!value.is(Tag::Map)) return refuse(value, type);
    Value map = make_map();
    for (const auto& item : value.as_map()) {
      const Converted key = convert_as(item.key, type, 0, depth);
      const Converted content = key ? convert_as(item.value, type, 1, depth) : key;
      if (!key || !content) return within(fmt::format("[{}]", abbreviate(item.key)));
      map.own_map().set(*key, *content);
    }
    return map;
  }

  // An alternative that fits as it is comes first, so that `int | str` leaves "42" a string.
  Converted convert_union(const Value& value, const vm::Type& type, int depth) {
    for (const bool must_fit : {true, false}) {
      for (const vm::Type* alternative : type.arguments) {
        if (vm::fits(value, *alternative) != must_fit) continue;
        if (Converted converted = convert(value, *alternative, depth + 1)) return converted;
        if (++failed_alternatives_ > max_failed_alternatives) {
          raise(kinds::validation, "the value fits no alternative of {}", vm::describe(type));
        }
      }
    }
    return refuse(value, type);
  }

  Converted convert_protocol(const Value& value, const vm::Type& type, int depth) {
    if (!value.is(Tag::Map)) return refuse(value, type);
    Value map = make_map();
    for (const auto& field : type.fields) {
      const bool is_missing = value.as_map().find_text(field.name) == nullptr && !is_optional(field.type);
      const Converted content = is_missing ? refuse(Value::unset(), *field.type)
                                           : convert(member(value, field.name), *field.type, depth + 1);
      if (!content) return within("." + field.name);
      map.own_map().set(field.name, *content);
    }
    return map;
  }

  // Of the latest refusal.
  std::string place_;
  const vm::Type* expected_ = nullptr;
  Value found_;
  std::size_t failed_alternatives_ = 0;
};

}  // namespace

bool is_optional(const vm::Type* type) {
  return type != nullptr && (type->kind == Kind::Optional || type->kind == Kind::Option);
}

Value object_schema(const std::vector<Property>& properties) {
  return SchemaWriter{}.write_root(properties);
}

Value conform(const Value& value, const vm::Type& type) {
  return Conformer{}.conform_root(value, type);
}

}  // namespace nexa::agent
