// `run`, `check` and `test`: the commands that start from a source file.

#include "cli/advice.h"
#include "cli/attend.h"
#include "cli/commands.h"
#include "cli/format.h"
#include "cli/json_report.h"
#include "runtime/invocation.h"
#include "support/render.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::cli {
namespace {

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

struct Verdict {
  std::string_view label;
  // Why it did not pass.
  std::string explanation;
};

Verdict judge_test(const Session& session, const Attended& attended) {
  const run::Report& report = attended.ending.report;
  if (attended.ending.fault) return {"ERROR", escape_controls(attended.ending.fault->what()) + "\n"};
  if (report.status == journal::Status::Completed) return {"PASS"};

  const SourceView sources{session.runtime.shown_sources(*attended.execution->program())};
  const Adviser adviser{
      session, session.options.json ? Palette{} : session.terminal.output_palette(), {}, sources};
  if (!report.error.is_null()) {
    return {member_text(report.error, "kind") == kinds::assertion.name ? "FAIL" : "ERROR",
            adviser.explain_error(report.error)};
  }
  if (!report.pending.empty())
    return {"ERROR", "nobody can answer a test that waits:\n" + adviser.explain_item(report.pending.front())};
  return {"ERROR", fmt::format("the test ended as {}\n", name_of(report.status))};
}

}  // namespace

int run_command(Session& session) {
  const Options& options = session.options;
  std::shared_ptr<const Program> program = load_runnable(session);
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

  if (session.options.json) {
    std::vector<Value> findings;
    for (const Diagnostic& finding : diagnostics.kept())
      findings.push_back(diagnostic_as_json(finding, program->checked().sources));
    print_json(session.terminal,
               make_map({{"ok", is_accepted}, {"diagnostics", make_list(std::move(findings))}}));
  } else {
    show_diagnostics(session, *program);
  }
  return is_accepted ? exit_codes::success : exit_codes::refused;
}

int test_command(Session& session) {
  session.platform.keep_store_in_memory();
  const std::shared_ptr<const Program> program = load_runnable(session);
  const std::vector<const ast::Test*>& tests = program->checked().tests;
  const Palette palette = session.terminal.output_palette();

  std::vector<Value> results;
  std::size_t passed = 0;
  for (std::size_t index = 0; index < tests.size(); ++index) {
    const Attended attended =
        attend(session, session.runtime.start(program, runtime::invoke_test(index), {.ignores_twin = true},
                                              session.terminal));
    if (attended.signal != 0 || attended.was_interrupted) return exit_code_of(attended);

    const std::string_view name = tests[index]->name.value;
    const Verdict verdict = judge_test(session, attended);
    passed += verdict.explanation.empty() ? 1 : 0;
    results.push_back(make_map({{"name", name},
                                {"status", to_lower(verdict.label)},
                                {"message", verdict.explanation},
                                {"output", session.terminal.take_captured()}}));
    if (session.options.json) continue;
    const std::string label =
        palette(verdict.explanation.empty() ? Style::Good : Style::Bad, fmt::format("[{}]", verdict.label));
    session.terminal.print(fmt::format("{} {}\n{}", label, escape_controls(name), verdict.explanation));
  }

  const std::size_t failed = tests.size() - passed;
  if (session.options.json) {
    print_json(session.terminal,
               make_map({{"passed", passed}, {"failed", failed}, {"tests", make_list(std::move(results))}}));
  } else {
    session.terminal.print(fmt::format("{} passed, {} failed\n", passed, failed));
  }
  return failed == 0 ? exit_codes::success : exit_codes::failed;
}

}  // namespace nexa::cli
