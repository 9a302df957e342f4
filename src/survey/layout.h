#pragma once

#include <string>
#include <vector>

#include "check/program.h"

namespace nexa::survey {

// Whether the error says that the text could not be read as a program at all.
bool is_parse_error(const Diagnostic& diagnostic);
// Null if every file was read and parsed. Only then are the program's lists of declarations complete.
const Diagnostic* find_gap(const CheckedProgram& program);

// `// @implements: feature.refunds` above an agent.
struct Annotation {
  // `implements` or `supports`.
  std::string_view kind;
  std::string feature;
  const ast::Agent* agent = nullptr;
  std::uint32_t line = 0;
};

// What the checker has no use for and does not keep: includes, the ends of declarations, and comments.
class Layout {
 public:
  explicit Layout(const CheckedProgram& program);

  // As they are written.
  const std::vector<std::string>& includes() const { return includes_; }
  // The whole declaration of the top level that this place lies in.
  Span declaration_around(Span place) const;
  std::vector<Annotation> annotations_of(const ast::Agent& agent) const;

 private:
  const SourceSet& sources_;
  std::vector<std::string> includes_;
  // Both in the order of the source.
  std::vector<Span> declarations_;
  std::vector<Span> comments_;
};

}  // namespace nexa::survey
