#include <new>

#include "cli/command_line.h"

int main(int argument_count, char** arguments) {
  // Without a handler, mimalloc aborts where `new` should throw.
  std::set_new_handler([] { throw std::bad_alloc{}; });
  return nexa::cli::run_command_line(argument_count, arguments);
}
