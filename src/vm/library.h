#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "catalog/declaration.h"
#include "vm/builtin.h"

namespace nexa::vm {

// The builtins that programs are checked and compiled against. Each layer adds its own.
class Library : public Catalog {
 public:
  void add_functions(Builtins functions);
  // Each is named after its receiver's type, as in `str.upper` or `agent.run`, and its parameters start
  // with `self`.
  void add_methods(Builtins methods);

  // Null if there is none.
  const Builtin* function(std::string_view name) const;
  const Builtin* method(std::string_view type_name, std::string_view name) const;
  const std::vector<const Builtin*>& methods() const { return method_list_; }

  const Declaration* find(std::string_view name) const override;
  std::vector<const Declaration*> declarations() const override;
  std::vector<const Declaration*> method_declarations() const override;

 private:
  std::vector<const Builtin*> function_list_;
  std::vector<const Builtin*> method_list_;
  std::unordered_map<std::string_view, const Builtin*> functions_;
  std::unordered_map<std::string_view, const Builtin*> methods_;
};

// Adds all that needs nothing from outside: `len`, `sorted`, `print`, the methods of strings and the rest.
void add_core_builtins(Library& library);

}  // namespace nexa::vm
