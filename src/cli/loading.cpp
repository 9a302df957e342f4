#include "cli/loading.h"

#include "support/render.h"
#include "support/text.h"

namespace nexa::cli {

using runtime::Program;

runtime::TextInputs parse_inputs(const Options& options) {
  runtime::TextInputs inputs;
  for (const std::string& input : options.inputs) {
    const auto [name, text] = cut(input, "=");
    if (name.empty() || name.size() == input.size())
      runtime::refuse("--input takes NAME=TEXT, not `{}`", input);
    if (!inputs.emplace(name, text).second) runtime::refuse("the input `{}` is given twice", name);
  }
  return inputs;
}

std::shared_ptr<const Program> load(Session& session) {
  CheckOptions options{.harness = session.options.harness};
  for (const auto& [name, text] : parse_inputs(session.options)) options.inputs.push_back(name);
  return session.runtime.load(session.options.file, options);
}

void show_diagnostics(Session& session, const Program& program) {
  const CheckedProgram& checked = program.checked();
  session.terminal.write_error(render_diagnostics(checked.diagnostics, checked.sources,
                                                  {.colour = session.terminal.error_palette().is_on}));
}

std::shared_ptr<const Program> load_runnable(Session& session) {
  std::shared_ptr<const Program> program = load(session);
  if (!program->is_runnable()) throw runtime::RefusedProgram{std::move(program)};
  show_diagnostics(session, *program);
  return program;
}

}  // namespace nexa::cli
