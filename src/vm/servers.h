#pragma once

#include <string_view>

namespace nexa::vm {

// What `Instance::declared` gives under this name, if the program declares a `server`. It is a
// constant, so it needs no run:
//
//   [{name, port, rules: [RULE]}]
//   RULE   {kind, path, method, folder, code: CODE, handler, type, chain}, as far as they apply
//
// `kind` is `route`, `semantic`, `static`, `cors`, `middleware` or `require_auth`. Groups are dissolved: a
// path has their prefixes, and is only those for `cors` and `middleware`. `handler` is source text, and
// `type` is `fn`, `agent` or `dag`. CODE is a function of no arguments that gives a list: of the expression's
// value, or for a `dag` of its stages' values, which `chain` describes as `{source, reconciles}`.
inline constexpr std::string_view server_table = "$servers";

}  // namespace nexa::vm
