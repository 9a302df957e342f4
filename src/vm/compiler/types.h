#pragma once

#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "check/program.h"
#include "vm/code/bytecode.h"
#include "vm/type.h"

namespace nexa::vm {

// Turns annotations into run-time types.
class TypeBuilder {
 public:
  // The types are kept in `storage`.
  TypeBuilder(const CheckedProgram& checked, std::deque<Type>& storage);

  // Any, if there is no annotation.
  const Type& build(const ast::Type* annotation);
  // Any, if what is declared is no type.
  const Type& declared(binding::Declared declaration) const;

 private:
  Type& add(Type type);
  // Equal annotations give one type, so that a list that fitted one is known to fit the others.
  const Type& share(Type::Kind kind, std::vector<const Type*> arguments = {});
  std::vector<const Type*> build_all(ast::List<const ast::Type*> annotations);
  const Type& build_named(const ast::NamedType& named);
  const Type& build_quoted(std::string_view text);
  void add_fields(Type& type, ast::List<ast::Parameter> fields);
  void declare_all();
  void define_all();

  const CheckedProgram& checked_;
  std::deque<Type>& storage_;
  const Type& any_;
  std::map<std::pair<Type::Kind, std::vector<const Type*>>, const Type*> shared_;
  // Each in the order of its list in the checked program.
  std::vector<Type*> structs_;
  std::vector<Type*> enums_;
  std::vector<Type*> protocols_;
  std::vector<Type*> aliases_;
  std::vector<Type*> traits_;
};

// The tags of values that fit the type, whatever they hold.
TagSet sure_tags(const Type& type);

}  // namespace nexa::vm
