#include "cli/command.h"

namespace nexa::cli {

#define COMMANDS(topic, function) Commands function();
#include "cli/commands.def"
#undef COMMANDS

std::span<const CommandTable> command_tables() {
  static constexpr auto tables = std::to_array<CommandTable>({
#define COMMANDS(topic, function) {topic, function},
#include "cli/commands.def"
#undef COMMANDS
  });
  return tables;
}

}  // namespace nexa::cli
