#include "vm/compiler/types.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "syntax/type_names.h"

namespace nexa::vm {
namespace {

using Kind = Type::Kind;

std::optional<Kind> builtin_kind(std::string_view name) {
  constexpr auto known = std::to_array<std::pair<std::string_view, Kind>>({{"any", Kind::Any},
                                                                           {"null", Kind::Null},
                                                                           {"unit", Kind::Null},
                                                                           {"bool", Kind::Bool},
                                                                           {"int", Kind::Int},
                                                                           {"float", Kind::Float},
                                                                           {"str", Kind::Str},
                                                                           {"list", Kind::List},
                                                                           {"tuple", Kind::Tuple},
                                                                           {"dict", Kind::Dict},
                                                                           {"Option", Kind::Option},
                                                                           {"Result", Kind::Result}});
  const std::string_view spelling = find_builtin_type(name).value_or("");
  const auto* found = std::ranges::find(known, spelling, [](const auto& entry) { return entry.first; });
  return found == known.end() ? std::nullopt : std::optional{found->second};
}

TagSet sure_tags_if_bare(const Type& type, TagSet set) {
  return type.arguments.empty() ? set : 0;
}

}  // namespace

TypeBuilder::TypeBuilder(const CheckedProgram& checked, std::deque<Type>& storage)
    : checked_{checked}, storage_{storage}, any_{storage.emplace_back()} {
  declare_all();
  define_all();
}

Type& TypeBuilder::add(Type type) {
  // Not the type's address, since a value may outlive one program and be given to another.
  static std::atomic<Review::TestId> last_id;
  type.id = ++last_id;
  return storage_.emplace_back(std::move(type));
}

const Type& TypeBuilder::share(Kind kind, std::vector<const Type*> arguments) {
  const Type*& type = shared_[{kind, arguments}];
  if (type == nullptr) type = &add({.kind = kind, .arguments = std::move(arguments)});
  return *type;
}

void TypeBuilder::declare_all() {
  const auto declare = [&](std::vector<Type*>& list, Kind kind, const ast::Name& name) {
    list.push_back(&add({.kind = kind, .name = std::string{name.text}}));
  };
  for (const StructInfo& info : checked_.structs) declare(structs_, Kind::Struct, info.syntax->name);
  for (const EnumInfo& info : checked_.enums) declare(enums_, Kind::Enum, info.syntax->name);
  for (const ast::Protocol* protocol : checked_.protocols)
    declare(protocols_, Kind::Protocol, protocol->name);
  for (const ast::Alias* alias : checked_.aliases) declare(aliases_, Kind::Alias, alias->name);
  for (const ast::Trait* trait : checked_.traits) declare(traits_, Kind::Alias, trait->name);
}

void TypeBuilder::define_all() {
  // A trait stands for the union of the types that implement it.
  std::vector<Type*> implementers;
  for (Type* trait : traits_) {
    implementers.push_back(&add({.kind = Kind::Union}));
    trait->arguments = {implementers.back()};
  }
  for (std::size_t index = 0; index < structs_.size(); ++index) {
    const StructInfo& info = checked_.structs[index];
    add_fields(*structs_[index], info.syntax->fields);
    for (const std::uint32_t trait : info.traits) implementers[trait]->arguments.push_back(structs_[index]);
  }
  for (std::size_t index = 0; index < enums_.size(); ++index) {
    const EnumInfo& info = checked_.enums[index];
    for (const ast::Variant& variant : info.syntax->variants)
      enums_[index]->variants.emplace_back(variant.name.text);
    for (const std::uint32_t trait : info.traits) implementers[trait]->arguments.push_back(enums_[index]);
  }
  for (std::size_t index = 0; index < protocols_.size(); ++index) {
    add_fields(*protocols_[index], checked_.protocols[index]->fields);
  }
  for (std::size_t index = 0; index < aliases_.size(); ++index) {
    const ast::Alias& alias = *checked_.aliases[index];
    aliases_[index]->arguments = {&build(alias.type)};
    if (alias.constraint != nullptr) aliases_[index]->claim = alias.constraint->value;
  }
}

void TypeBuilder::add_fields(Type& type, ast::List<ast::Parameter> fields) {
  for (const ast::Parameter& field : fields)
    type.fields.push_back({std::string{field.name.text}, &build(field.type)});
}

const Type& TypeBuilder::declared(binding::Declared declaration) const {
  switch (declaration.kind) {
    case binding::DeclaredKind::Struct: return *structs_[declaration.index];
    case binding::DeclaredKind::Enum: return *enums_[declaration.index];
    case binding::DeclaredKind::Protocol: return *protocols_[declaration.index];
    case binding::DeclaredKind::Alias: return *aliases_[declaration.index];
    case binding::DeclaredKind::Trait: return *traits_[declaration.index];
    default: return any_;
  }
}

const Type& TypeBuilder::build(const ast::Type* annotation) {
  if (annotation == nullptr) return any_;
  if (const auto* named = annotation->as<ast::NamedType>()) return build_named(*named);
  if (const auto* quoted = annotation->as<ast::QuotedType>()) return build_quoted(quoted->text);
  if (const auto* optional = annotation->as<ast::OptionalType>()) {
    return share(Kind::Optional, {&build(optional->inner)});
  }
  if (const auto* either = annotation->as<ast::UnionType>()) {
    return share(Kind::Union, build_all(either->alternatives));
  }
  const ast::List<const ast::Type*> items = std::get<ast::TupleType>(annotation->node).items;
  return share(items.empty() ? Kind::Null : Kind::Tuple, build_all(items));
}

std::vector<const Type*> TypeBuilder::build_all(ast::List<const ast::Type*> annotations) {
  std::vector<const Type*> built;
  for (const ast::Type* annotation : annotations) built.push_back(&build(annotation));
  return built;
}

const Type& TypeBuilder::build_named(const ast::NamedType& named) {
  if (const auto* declaration = std::get_if<binding::Declared>(&checked_.binding_of(named.name))) {
    return declared(*declaration);
  }
  const std::optional<Kind> kind = builtin_kind(named.name.text);
  if (!kind) return add({.name = std::string{named.name.text}});
  return share(*kind, build_all(named.arguments));
}

const Type& TypeBuilder::build_quoted(std::string_view text) {
  if (text == "int") return share(Kind::Int);
  if (text == "float") return share(Kind::Float);
  if (text == "bool") return share(Kind::Bool);
  if (text.starts_with("list")) return share(Kind::List);
  return share(text.starts_with("dict") ? Kind::Dict : Kind::Str);
}

TagSet sure_tags(const Type& type) {
  constexpr TagSet nulls = tags(Tag::Null, Tag::None);
  TagSet sure = 0;
  switch (type.kind) {
    case Kind::Any: return all_tags;
    case Kind::Null: return nulls;
    case Kind::Bool: return tags(Tag::Bool);
    case Kind::Int: return tags(Tag::Int, Tag::BigInt);
    case Kind::Float: return tags(Tag::Int, Tag::BigInt, Tag::Float);
    case Kind::Str: return tags(Tag::String);
    case Kind::List: return sure_tags_if_bare(type, tags(Tag::List));
    case Kind::Tuple: return sure_tags_if_bare(type, tags(Tag::Tuple));
    case Kind::Dict: return sure_tags_if_bare(type, tags(Tag::Map));
    case Kind::Option: return nulls | sure_tags_if_bare(type, tags(Tag::Some));
    case Kind::Result: return sure_tags_if_bare(type, tags(Tag::Ok, Tag::Err));
    case Kind::Optional: return nulls | sure_tags(*type.arguments[0]);
    case Kind::Union:
      for (const Type* alternative : type.arguments) sure |= sure_tags(*alternative);
      return sure;
    default: return 0;
  }
}

}  // namespace nexa::vm
