// `run` and `check`.

#include "cli/attend.h"
#include "cli/commands.h"
#include "cli/effects_view.h"
#include "cli/json_report.h"
#include "cli/loading.h"
#include "support/unicode.h"

namespace nexa::cli {
namespace {

using runtime::Program;

Value diagnostic_as_json(const Diagnostic& diagnostic, const SourceSet& sources) {
  const Span span = diagnostic.primary.span;
  const Location start = sources.locate(span);
  const Location end = sources.locate({span.end, span.end});
  return make_map(
      {{"severity", diagnostic.severity == Severity::Error ? "error" : "warning"},
       {"code", code_id(diagnostic.code)},
       {"message", repair_utf8(diagnostic.message)},
       {"file", repair_utf8(start.file)},
       {"line", start.line},
       {"column", start.column},
       {"end_line", end.line},
       {"end_column", end.column},
       {"help", diagnostic.help_text.empty() ? Value{} : Value{repair_utf8(diagnostic.help_text)}}});
}

}  // namespace

int run_command(Session& session) {
  const Options& options = session.options;
  std::shared_ptr<const Program> program = load_runnable(session);
  if (program->checked().entry_flows.empty() && program->checked().top_level.statements.empty()) {
    session.terminal.write_error("warning: there is nothing to run: the program has no `flow main`\n");
  }
  const Value invocation = runtime::invoke_main(*program, parse_inputs(options));
  const runtime::StartOptions start{
      .id = options.id, .limits = options.limits, .ignores_twin = options.start_anew};
  return attend_and_explain(session,
                            session.runtime.start(std::move(program), invocation, start, session.terminal));
}

int check_command(Session& session) {
  const std::shared_ptr<const Program> program = load(session);
  const Diagnostics& diagnostics = program->checked().diagnostics;
  const bool is_accepted =
      program->is_runnable() && !(session.options.deny_warnings && diagnostics.count(Severity::Warning) > 0);
  const CheckedProgram& checked = program->checked();
  const bool lists_effects = session.options.lists_effects && program->is_runnable();
  const std::vector<EffectsOf> effects =
      lists_effects ? list_effects(checked, session.runtime.library()) : std::vector<EffectsOf>{};

  if (session.options.json) {
    std::vector<Value> findings;
    for (const Diagnostic& finding : diagnostics.kept())
      findings.push_back(diagnostic_as_json(finding, checked.sources));
    Value report = make_map({{"ok", is_accepted}, {"diagnostics", make_list(std::move(findings))}});
    if (lists_effects) report.own_map().set("effects", effects_as_json(effects, checked.sources));
    print_json(session.terminal, report);
  } else {
    show_diagnostics(session, *program);
    if (lists_effects)
      session.terminal.print(render_effects(effects, checked.sources, session.terminal.output_palette()));
  }
  return is_accepted ? exit_codes::success : exit_codes::refused;
}

}  // namespace nexa::cli
