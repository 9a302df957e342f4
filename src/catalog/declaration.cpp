#include "catalog/declaration.h"

#include <algorithm>

#include "catalog/namespace_tools.h"
#include "catalog/older_tools.h"
#include "support/text.h"

namespace nexa {
namespace {

// The offset of the first comma that is outside a quoted default.
std::size_t find_separator(std::string_view text) {
  bool quoted = false;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (text[offset] == '\\') {
      ++offset;
    } else if (text[offset] == '"') {
      quoted = !quoted;
    } else if (text[offset] == ',' && !quoted) {
      return offset;
    }
  }
  return text.size();
}

Parameter parse_parameter(std::string_view text) {
  const auto [head, default_json] = cut(text, "=");
  const auto [name, types] = cut(head, ":");

  Parameter parameter{.name = trim(name), .default_json = trim(default_json)};
  if (!trim(types).empty()) {
    for (const std::string_view type : split(types, "|")) parameter.types.push_back(trim(type));
  }
  if (parameter.name.starts_with("**")) {
    parameter.form = Parameter::Form::NamedRest;
    parameter.name.remove_prefix(2);
  } else if (parameter.name.starts_with('*')) {
    parameter.form = Parameter::Form::Rest;
    parameter.name.remove_prefix(1);
  } else if (parameter.name.ends_with('?')) {
    parameter.form = Parameter::Form::Optional;
    parameter.name.remove_suffix(1);
  } else if (!parameter.default_json.empty()) {
    parameter.form = Parameter::Form::Optional;
  }
  return parameter;
}

std::string_view last_part(std::string_view path) {
  return path.substr(path.rfind('.') + 1);
}

// A model may not open, close or lock a database, so those functions have no tool name of the form `std_...`.
bool is_kept_from_models(const Declaration& declaration) {
  const auto is_about_data = [](std::string_view name) {
    return name.starts_with("std.db.") || name.starts_with("std.kv.");
  };
  return (is_about_data(declaration.name) || is_about_data(declaration.aliases)) &&
         !tool_name(declaration).starts_with("std_");
}

}  // namespace

std::vector<Parameter> parse_parameters(std::string_view parameters) {
  std::vector<Parameter> parsed;
  while (!parameters.empty()) {
    const std::size_t end = find_separator(parameters);
    parsed.push_back(parse_parameter(parameters.substr(0, end)));
    parameters.remove_prefix(end == parameters.size() ? end : end + 1);
  }
  return parsed;
}

std::vector<const Declaration*> declarations_under(const Catalog& catalog, std::string_view path) {
  if (const Declaration* one = catalog.find(path); one != nullptr && !is_kept_from_models(*one)) return {one};
  const std::string prefix = std::string{path} + '.';
  const auto is_inside = [&](std::string_view name) { return name.starts_with(prefix); };
  std::vector<const Declaration*> found = catalog.declarations();
  std::erase_if(found, [&](const Declaration* declaration) {
    if (is_kept_from_models(*declaration)) return true;
    return !is_inside(declaration->name) && std::ranges::none_of(split(declaration->aliases, " "), is_inside);
  });
  return found;
}

std::string_view tool_name(const Declaration& declaration) {
  return last_part(declaration.aliases.empty() ? declaration.name : cut(declaration.aliases, " ").first);
}

const Declaration* find_builtin_tool(const Catalog& catalog, std::string_view name) {
  if (const std::string_view older = builtin_of_older_tool(name); !older.empty()) return catalog.find(older);
  for (const Declaration* declaration : declarations_under(catalog, "std")) {
    const bool is_closed =
        !closed_namespace_of(declaration->name).empty() || !closed_namespace_of(declaration->aliases).empty();
    if (tool_name(*declaration) == name && !is_closed) return declaration;
  }
  return nullptr;
}

}  // namespace nexa
