// `builtins`: the library's declarations, as the Markdown of docs/builtins.md or as JSON.

#include <algorithm>
#include <array>
#include <map>

#include "cli/command.h"
#include "cli/json_report.h"
#include "cli/session.h"
#include "support/text.h"

namespace nexa::cli {
namespace {

using Declarations = std::vector<const Declaration*>;
// By namespace, or by the type of the receiver.
using Groups = std::map<std::string_view, Declarations>;

struct BuiltinsOptions {
  static void declare(Grammar& grammar) { grammar.add_json(); }
};

constexpr std::string_view introduction = R"(# Builtins

This page is the output of `nexa builtins`. None of these needs an import, and a name of your own hides one.
`name?` may be left out, `*rest` takes further arguments, and `**named` further named ones.

| Effect | Recorded in the journal | If a crash interrupts it |
| --- | --- | --- |
| (blank) | Nothing | Computed again |
| observation | Its value | Taken again |
| read | Its result or error | Runs again |
| write, exactly once | Its intent, then its result | The runtime finds out whether it landed |
| write | Its intent, then its result | Its outcome is unknown, unless it has a key or a `reconcile` function |
)";

std::string_view effect_of(const Declaration& declaration) {
  constexpr auto names =
      std::to_array<std::string_view>({"pure", "observation", "read", "keyed write", "write"});
  return declaration.leaves_evidence ? "write, exactly once"
                                     : names.at(static_cast<std::size_t>(declaration.effect));
}

std::vector<std::string_view> aliases_of(const Declaration& declaration) {
  return declaration.aliases.empty() ? std::vector<std::string_view>{} : split(declaration.aliases, " ");
}

Groups group(Declarations declarations) {
  std::ranges::sort(declarations, {}, &Declaration::name);
  Groups groups;
  for (const Declaration* declaration : declarations) {
    const std::string_view name = declaration->name;
    const std::size_t dot = name.rfind('.');
    if (name.find('$') == std::string_view::npos)
      groups[name.substr(0, dot == std::string_view::npos ? 0 : dot)].push_back(declaration);
  }
  return groups;
}

std::string_view parameters_of(const Declaration& declaration, bool is_method) {
  return is_method ? trim(cut(declaration.parameters, ",").second) : declaration.parameters;
}

std::string row_of(const Declaration& declaration, bool is_method) {
  std::string call{is_method ? declaration.name.substr(declaration.name.rfind('.') + 1) : declaration.name};
  if (!declaration.is_constant) call += fmt::format("({})", parameters_of(declaration, is_method));
  std::string help{declaration.help};
  if (!declaration.aliases.empty()) help += fmt::format(" Also `{}`.", join(aliases_of(declaration), "`, `"));
  return fmt::format("| `{}` | {} | {} |\n", replace_all(call, "|", "\\|"),
                     declaration.effect == EffectClass::Pure ? "" : effect_of(declaration),
                     replace_all(trim(help), "|", "\\|"));
}

std::string as_markdown(const Groups& groups, bool are_methods) {
  std::string text = are_methods ? "\n## Methods\n" : "\n## Functions\n";
  for (const auto& [name, declarations] : groups) {
    text += fmt::format("\n### {}\n\n| Call | Effect | Meaning |\n| --- | --- | --- |\n",
                        name.empty() ? "Global" : fmt::format("`{}`", name));
    for (const Declaration* declaration : declarations) text += row_of(*declaration, are_methods);
  }
  return text;
}

Value as_json(const Groups& groups, bool are_methods) {
  std::vector<Value> items;
  for (const auto& [name, declarations] : groups) {
    for (const Declaration* declaration : declarations) {
      const std::vector<std::string_view> aliases = aliases_of(*declaration);
      items.push_back(
          make_map({{"name", declaration->name},
                    {"parameters",
                     declaration->is_constant ? Value{} : Value{parameters_of(*declaration, are_methods)}},
                    {"effect", effect_of(*declaration)},
                    {"help", declaration->help},
                    {"aliases", make_list({aliases.begin(), aliases.end()})}}));
    }
  }
  return make_list(std::move(items));
}

int builtins_command(Session& session, const BuiltinsOptions& /*options*/) {
  const vm::Library& library = session.runtime.library();
  const Groups functions = group(library.declarations());
  const Groups methods = group(library.method_declarations());

  if (session.options.json) {
    print_json(session.terminal,
               make_map({{"functions", as_json(functions, false)}, {"methods", as_json(methods, true)}}));
  } else {
    session.terminal.print(std::string{introduction} + as_markdown(functions, false) +
                           as_markdown(methods, true));
  }
  return exit_codes::success;
}

}  // namespace

Commands builtins_commands() {
  static constexpr std::array commands{
      command<BuiltinsOptions, builtins_command>("builtins", "List the built-in functions and methods",
                                                 "nexa builtins | grep http"),
  };
  return commands;
}

}  // namespace nexa::cli
