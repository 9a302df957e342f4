// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <type_traits>
#include <utility>

#include "cli/dispatch.h"
#include "cli/exit_codes.h"

namespace nexa::cli {
namespace {

std::string refuse_unless_positive(const std::string& text) {
  const double number = std::strtod(text.c_str(), nullptr);
  return number > 0 && std::isfinite(number) ? "" : "must be a number above 0";
}

CLI::Option* add_option(CLI::App& app, const Option& option) {
  const std::string name{option.name};
  const std::string help{option.help};
  return std::visit(
      [&]<typename Field>(Field* field) {
        if constexpr (std::is_same_v<Field, bool>) {
          return app.add_flag(name, *field, help);
        } else {
          return app.add_option(name, *field, help);
        }
      },
      option.target);
}

void add_options(CLI::App& app, const Grammar& grammar) {
  for (const Option& option : grammar.options()) {
    CLI::Option* added = add_option(app, option)->required(option.is_required);
    // A repeated option takes one value each time, and leaves the next word to the positional ones.
    if (option.name.starts_with('-')) added->allow_extra_args(false);
    if (!option.value_name.empty()) added->type_name(std::string{option.value_name});
    if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
    if (option.range == Option::Range::Positive) added->check(refuse_unless_positive);
    if (option.range == Option::Range::NotNegative) added->check(CLI::NonNegativeNumber.description(""));
  }
  const auto find = [&](std::string_view name) {
    return app.get_option(std::string{name.substr(name.rfind(',') + 1)});
  };
  for (const Option& option : grammar.options()) {
    for (const std::string_view other : option.excluded) find(option.name)->excludes(find(other));
    for (const std::string_view other : option.needed) find(option.name)->needs(find(other));
  }
}

// Tells CLI11 of a command only when the line may name it, and of its options only when it does.
class Parser {
 public:
  explicit Parser(CommonOptions& common) : common_{common} {
    app_.set_version_flag("-v,--version", "Nexa " NEXA_VERSION);
    app_.require_subcommand(0, 1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return std::string{"error: "} + error.what() + "\nAdd --help to see what the command takes.\n";
    });
    add_commands(app_, "");
  }

  CLI::App& app() { return app_; }
  const Action& chosen() const { return chosen_; }

 private:
  void add_commands(CLI::App& parent, std::string_view parent_name) {
    std::vector<Subcommand> children = subcommands_of(parent_name);
    const auto is_absent = [&](const Subcommand& child) {
      return std::ranges::find(common_.words, child.word) == common_.words.end();
    };
    // If the line names none, the help lists them all.
    if (!std::ranges::all_of(children, is_absent)) std::erase_if(children, is_absent);

    for (const Subcommand& child : children) {
      const Command& command = *child.command;
      CLI::App& app = *parent.add_subcommand(std::string{child.word}, std::string{command.summary});
      app.group(parent_name.empty() ? std::string{child.topic} : "Subcommands");
      app.preparse_callback([this, &app, &command](std::size_t) { choose(app, command); });
    }
  }

  void choose(CLI::App& app, const Command& command) {
    app.footer(command.example.empty() ? "" : "Example:\n  " + std::string{command.example});
    if (command.declare == nullptr) {
      app.require_subcommand(1);
    } else {
      Grammar grammar{common_};
      // The options of the commands that lead to this one are still parsed into their structs.
      passed_.push_back(std::exchange(chosen_, command.declare(grammar)));
      add_options(app, grammar);
    }
    add_commands(app, command.name);
  }

  CommonOptions& common_;
  CLI::App app_{"Nexa runs agent programs that survive kill -9.", "nexa"};
  Action chosen_;
  std::vector<Action> passed_;
};

}  // namespace

int run_command_line(int argument_count, char** arguments) {
  CommonOptions common{.words = {arguments + 1, arguments + argument_count}};
  Parser parser{common};
  try {
    parser.app().parse(argument_count, arguments);
  } catch (const CLI::ParseError& error) {
    return parser.app().exit(error) == 0 ? exit_codes::success : exit_codes::refused;
  }
  if (!parser.chosen()) {
    std::fputs(parser.app().help().c_str(), stderr);
    return exit_codes::refused;
  }
  return dispatch(parser.chosen(), common);
}

}  // namespace nexa::cli
