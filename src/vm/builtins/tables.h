#pragma once

#include "vm/builtin.h"

// One file defines each of these, or each pair of them. `add_core_builtins` gathers them.
namespace nexa::vm::builtins {

Builtins conversion_functions();
Builtins number_functions();
Builtins iteration_functions();
Builtins json_functions();
Builtins ordering_functions();
Builtins ordering_methods();
Builtins outcome_functions();
Builtins outcome_methods();
Builtins list_methods();
Builtins map_functions();
Builtins map_methods();
Builtins string_form_methods();
Builtins string_search_methods();
Builtins string_split_methods();

}  // namespace nexa::vm::builtins
