#include "cli/loading.h"

#include "support/render.h"
#include "support/text.h"

namespace nexa::cli {

using runtime::Program;

void ProgramOptions::declare(Grammar& grammar) {
  add_file(grammar);
  grammar.add("--input NAME=TEXT", inputs, "A parameter of `main`, or a global");
  add_harness(grammar);
}

void ProgramOptions::add_file(Grammar& grammar) {
  grammar.add("FILE", file, "A .nx program").required();
}

void ProgramOptions::add_harness(Grammar& grammar) {
  grammar.add("--harness", harness, "What breaking a harness rule does (default: warn)")
      .one_of({"off", "strict", "warn"});
}

runtime::TextInputs parse_inputs(const ProgramOptions& options) {
  runtime::TextInputs inputs;
  for (const std::string& input : options.inputs) {
    const auto [name, text] = cut(input, "=");
    if (name.empty() || name.size() == input.size())
      runtime::refuse("--input takes NAME=TEXT, not `{}`", input);
    if (!inputs.emplace(name, text).second) runtime::refuse("the input `{}` is given twice", name);
  }
  return inputs;
}

std::shared_ptr<const Program> load(Session& session, const ProgramOptions& options) {
  CheckOptions check{.harness = HarnessMode::Warn};
  if (options.harness == "off") check.harness = HarnessMode::Off;
  if (options.harness == "strict") check.harness = HarnessMode::Strict;
  for (const auto& [name, text] : parse_inputs(options)) check.inputs.push_back(name);
  return session.runtime.load(options.file, check);
}

void show_diagnostics(Session& session, const Program& program) {
  const CheckedProgram& checked = program.checked();
  session.terminal.write_error(render_diagnostics(checked.diagnostics, checked.sources,
                                                  {.colour = session.terminal.error_palette().is_on}));
}

std::shared_ptr<const Program> load_runnable(Session& session, const ProgramOptions& options) {
  std::shared_ptr<const Program> program = load(session, options);
  if (!program->is_runnable()) throw runtime::RefusedProgram{std::move(program)};
  show_diagnostics(session, *program);
  return program;
}

}  // namespace nexa::cli
