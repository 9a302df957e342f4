#include "vm/builtins/tables.h"
#include "vm/library.h"

namespace nexa::vm {

void add_core_builtins(Library& library) {
  using namespace builtins;
  for (const Builtins table :
       {conversion_functions(), number_functions(), iteration_functions(), json_functions(),
        ordering_functions(), outcome_functions(), map_functions()}) {
    library.add_functions(table);
  }
  for (const Builtins table : {ordering_methods(), outcome_methods(), list_methods(), map_methods(),
                               string_form_methods(), string_search_methods(), string_split_methods()}) {
    library.add_methods(table);
  }
}

}  // namespace nexa::vm
