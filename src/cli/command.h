#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "cli/grammar.h"

// To add commands, write a file that ends as cache_command.cpp does, and name its table in commands.def.
namespace nexa::cli {

struct Session;

// Gives the exit code.
using Action = std::function<int(Session&)>;

struct Command {
  // With the words that lead to it, as in `runs prune`. Those must name a command or a group too.
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  // Declares its options, and gives what to run once they are parsed. Null for a group.
  Action (*declare)(Grammar&) = nullptr;
};
using Commands = std::span<const Command>;

// `Options` has the member `void declare(Grammar&)`, which is called only if the command is wanted.
template <typename Options, int (*Run)(Session&, const Options&)>
constexpr Command command(std::string_view name, std::string_view summary, std::string_view example) {
  return {name, summary, example, [](Grammar& grammar) -> Action {
            const auto options = std::make_shared<Options>();
            options->declare(grammar);
            return [options](Session& session) { return Run(session, *options); };
          }};
}

// A word that only leads to other commands.
constexpr Command group(std::string_view name, std::string_view summary) {
  return {name, summary};
}

struct Subcommand {
  const Command* command;
  // The last of its name.
  std::string_view word;
  // Its heading in `nexa --help`.
  std::string_view topic;
};
// Of the command with that name, or of `nexa` itself for an empty one. In the order of commands.def.
std::vector<Subcommand> subcommands_of(std::string_view parent);

}  // namespace nexa::cli
