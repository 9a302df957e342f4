#pragma once

#include <string_view>
#include <vector>

#include "check/program.h"

namespace nexa {

// A program that someone is typing.
struct Draft {
  // Its diagnostics are those of `check_program`. Whatever they are, its names are resolved as far as it
  // could be parsed.
  CheckedProgram program;
  // As they are written, included files first. One that was refused as a whole is left out.
  std::vector<ast::File> files;
};

Draft check_draft(std::string_view path, const Catalog& catalog, const SourceReader& reader);

}  // namespace nexa
