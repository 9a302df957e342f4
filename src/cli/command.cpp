#include "cli/command.h"

#include "support/text.h"

namespace nexa::cli {

#define COMMANDS(topic, function) Commands function();
#include "cli/commands.def"
#undef COMMANDS

namespace {

struct CommandTable {
  std::string_view topic;
  Commands (*commands)();
};

constexpr auto tables = std::to_array<CommandTable>({
#define COMMANDS(topic, function) {topic, function},
#include "cli/commands.def"
#undef COMMANDS
});

}  // namespace

std::vector<Subcommand> subcommands_of(std::string_view parent) {
  std::vector<Subcommand> found;
  for (const CommandTable& table : tables) {
    for (const Command& command : table.commands()) {
      const std::size_t word_start = command.name.rfind(' ') + 1;
      if (trim(command.name.substr(0, word_start)) == parent)
        found.push_back({&command, command.name.substr(word_start), table.topic});
    }
  }
  return found;
}

}  // namespace nexa::cli
