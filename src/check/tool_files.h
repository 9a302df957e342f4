#pragma once

#include <map>
#include <string>
#include <vector>

#include "check/context.h"

namespace nexa::check {

// A `## Tool: NAME` heading of a skills file.
struct Skill {
  ast::Text name;
  // What the JSON fence under it holds.
  Span json;
};

// Loads skills files and Python tool files into the program's sources, so that they are stored with a run.
// A path is relative to the file in which it stands.
class ToolFiles {
 public:
  ToolFiles(Context& context, const SourceReader& reader) : context_(context), reader_(reader) {}

  // Empty, after a diagnostic, if it has none.
  std::vector<Skill> skills_in(const ast::Text& path);
  // Sets `ToolInfo::python_file`.
  void load_python_tools();

 private:
  // Null after a diagnostic. `description` is as in "skills file".
  const SourceFile* load(const ast::Text& path, std::string_view description);

  Context& context_;
  const SourceReader& reader_;
  std::map<FileId, std::vector<Skill>> skills_;
};

}  // namespace nexa::check
