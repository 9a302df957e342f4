#pragma once

#include <optional>
#include <string_view>

#include "check/binding.h"

// The names that mean something in every program, besides those of the catalog.
namespace nexa::check {

// What a bare name means if the program neither declares nor assigns it. Unknown if nothing.
Binding predeclared(std::string_view name, const Catalog& catalog);

// `Ok`, or `Result::Ok` and `NexaResult.ok` with their qualifier.
std::optional<binding::Constructor> find_constructor(std::string_view qualifier, std::string_view name);

bool is_python_module(std::string_view name);
// Whether the module could have the member. Only `json` is small and stable enough to be sure of.
bool is_python_member(std::string_view module, std::string_view member);
bool is_python_exception(std::string_view name);

}  // namespace nexa::check
