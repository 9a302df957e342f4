#include "vm/library.h"

#include <string>

#include "support/invariant.h"
#include "support/text.h"

namespace nexa::vm {
namespace {

using Index = std::unordered_map<std::string_view, const Builtin*>;

void add_to_index(Index& index, const Builtin& builtin) {
  const auto add = [&](std::string_view name) {
    invariant(index.emplace(name, &builtin).second, "each builtin has a name of its own");
  };
  add(builtin.declaration.name);
  for (const std::string_view alias : split(builtin.declaration.aliases, " ")) {
    if (!alias.empty()) add(alias);
  }
}

const Builtin* look_up(const Index& index, std::string_view name) {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : found->second;
}

}  // namespace

void Library::add_functions(Builtins functions) {
  for (const Builtin& builtin : functions) {
    function_list_.push_back(&builtin);
    add_to_index(functions_, builtin);
  }
}

void Library::add_methods(Builtins methods) {
  for (const Builtin& builtin : methods) {
    method_list_.push_back(&builtin);
    add_to_index(methods_, builtin);
  }
}

const Builtin* Library::function(std::string_view name) const {
  return look_up(functions_, name);
}

const Builtin* Library::method(std::string_view type_name, std::string_view name) const {
  return look_up(methods_, std::string{type_name}.append(".").append(name));
}

const Declaration* Library::find(std::string_view name) const {
  const Builtin* builtin = function(name);
  return builtin == nullptr ? nullptr : &builtin->declaration;
}

std::vector<const Declaration*> Library::declarations() const {
  std::vector<const Declaration*> named;
  for (const Builtin* builtin : function_list_) {
    if (!builtin->declaration.name.starts_with('$')) named.push_back(&builtin->declaration);
  }
  return named;
}

std::vector<const Declaration*> Library::method_declarations() const {
  std::vector<const Declaration*> all;
  all.reserve(method_list_.size());
  for (const Builtin* builtin : method_list_) all.push_back(&builtin->declaration);
  return all;
}

}  // namespace nexa::vm
