#include "survey/findings.h"

#include <algorithm>
#include <array>

#include "check/context.h"
#include "support/text.h"
#include "support/unicode.h"
#include "survey/layout.h"
#include "survey/parts.h"

namespace nexa::survey {
namespace {

// Indexed by Code.
constexpr auto code_names = std::to_array<std::string_view>({
#define NEXA_NAME(name, id) #name,
    NEXA_DIAGNOSTIC_CODES(NEXA_NAME)
#undef NEXA_NAME
});

std::string_view type_of(const Diagnostic& diagnostic) {
  if (is_parse_error(diagnostic)) return "ParseError";
  if (diagnostic.code == Code::UnreadableFile) return "FileNotFound";
  if (diagnostic.code == Code::UnknownProtocol) return "MissingProtocolReference";
  if (diagnostic.code == Code::UnknownTool) return "MissingToolReference";
  return code_names.at(static_cast<std::size_t>(diagnostic.code));
}

Finding warning(std::string_view type, Span span, std::string message, std::string help) {
  return {type,
          {.severity = Severity::Warning,
           .message = std::move(message),
           .primary = {span},
           .help_text = std::move(help)}};
}

void find_unfinished(const CheckedProgram& program, Findings& findings) {
  for (const AgentInfo& agent : program.agents) {
    const ast::Expr* prompt = ast::find_argument(agent.syntax->properties, "prompt");
    if (prompt != nullptr && !trim(check::setting_text(program, prompt).value_or("computed")).empty())
      continue;
    const ast::Name& name = agent.syntax->name;
    findings.push_back(warning("MissingAgentPrompt", name.span,
                               fmt::format("the agent `{}` has no prompt", name.text),
                               R"(say what it is for with `prompt: "..."`)"));
  }
  for (const FunctionInfo& function : program.functions) {
    const ast::Function& flow = *function.syntax;
    if (flow.kind != ast::FunctionKind::Flow || !flow.body.statements.empty()) continue;
    findings.push_back(warning("EmptyFlowBody", flow.name.span,
                               fmt::format("the flow `{}` is empty", flow.name.text),
                               "give it a statement, or take it away"));
  }
}

void find_unused(const Parts& parts, Findings& findings) {
  struct Rule {
    Part::Kind kind;
    std::string_view type;
    std::string_view noun;
    std::string_view use;
  };
  static constexpr auto rules = std::to_array<Rule>({
      {Part::Kind::Agent, "UnusedAgent", "agent", "run it in a flow"},
      {Part::Kind::Tool, "UnusedTool", "tool", "list it in an agent's `uses`"},
      {Part::Kind::Protocol, "UnusedProtocol", "protocol", "have an agent implement it"},
  });
  std::vector<bool> is_used(parts.all.size());
  for (const Part& part : parts.all) {
    for (const std::size_t used : part.uses) is_used[used] = true;
  }
  for (std::size_t index = 0; index < parts.all.size(); ++index) {
    const Part& part = parts.all[index];
    const auto* rule = std::ranges::find(rules, part.kind, &Rule::kind);
    if (is_used[index] || rule == rules.end()) continue;
    findings.push_back(warning(rule->type, part.span,
                               fmt::format("nothing uses the {} `{}`", rule->noun, part.name),
                               fmt::format("{}, or take it away", rule->use)));
  }
}

Findings sorted(Findings findings) {
  std::ranges::stable_sort(findings, {},
                           [](const Finding& each) { return each.diagnostic.primary.span.begin; });
  return findings;
}

}  // namespace

Findings validate(const CheckedProgram& program, std::string_view path) {
  Findings findings;
  for (const Diagnostic& diagnostic : program.diagnostics.kept())
    findings.push_back({type_of(diagnostic), diagnostic});
  if (!program.sources.files().empty() && !path.ends_with(".nx")) {
    findings.push_back(
        warning("WrongExtension", {}, fmt::format("`{}` does not end in `.nx`", path), "rename the file"));
  }
  if (find_gap(program) != nullptr) return sorted(std::move(findings));

  const Parts parts = find_parts(program);
  find_unfinished(program, findings);
  find_unused(parts, findings);
  for (const Span sql : parts.built_sql) {
    findings.push_back(warning("InterpolatedSql", sql,
                               "this SQL is built from values, which could change its meaning",
                               "write `?` in the SQL, and give the values in a list after it"));
  }
  return sorted(std::move(findings));
}

Findings lint(const CheckedProgram& program, LintMode mode) {
  if (mode == LintMode::Default) return {};
  Findings findings;
  for (const FunctionInfo& function : program.functions) {
    const ast::Function& flow = *function.syntax;
    if (flow.kind != ast::FunctionKind::Flow) continue;
    for (const ast::Parameter& parameter : flow.parameters) {
      if (parameter.type != nullptr) continue;
      const ast::Name& name = parameter.name;
      findings.push_back(
          warning("missing_annotation", name.span,
                  fmt::format("the parameter `{}` of `{}` has no type", name.text, flow.name.text),
                  fmt::format("add one, as in `{}: str`", name.text)));
    }
    if (flow.return_type != nullptr) continue;
    findings.push_back(warning("missing_return_type", flow.name.span,
                               fmt::format("the flow `{}` has no return type", flow.name.text),
                               "add one after the parameters, such as `: str` or `: null`"));
  }
  for (const AgentInfo& agent : program.agents) {
    if (agent.protocol) continue;
    const ast::Name& name = agent.syntax->name;
    findings.push_back(warning("missing_protocol", name.span,
                               fmt::format("the agent `{}` has no protocol", name.text),
                               "declare the fields of its answer as a `protocol P`, and add `implements P`"));
  }
  if (mode == LintMode::Strict) {
    for (Finding& finding : findings) finding.diagnostic.severity = Severity::Error;
  }
  return sorted(std::move(findings));
}

std::size_t count(const Findings& findings, Severity severity) {
  return static_cast<std::size_t>(
      std::ranges::count(findings, severity, [](const Finding& each) { return each.diagnostic.severity; }));
}

Value to_value(const Findings& findings, const SourceSet& sources, std::string_view path) {
  std::vector<Value> errors;
  std::vector<Value> warnings;
  for (const auto& [type, diagnostic] : findings) {
    const Location place = sources.locate(diagnostic.primary.span);
    const bool is_error = diagnostic.severity == Severity::Error;
    (is_error ? errors : warnings)
        .push_back(make_map({{"file", repair_utf8(place.line == 0 ? std::string{path} : place.file)},
                             {"line", place.line},
                             {"column", place.column},
                             {"error_type", type},
                             {"message", repair_utf8(diagnostic.message)},
                             {"fix_hint", repair_utf8(diagnostic.help_text)},
                             {"severity", is_error ? "error" : "warning"}}));
  }
  const Value summary =
      make_map({{"errors", errors.size()}, {"warnings", warnings.size()}, {"total_checks", findings.size()}});
  const bool is_valid = errors.empty();
  return make_map({{"valid", is_valid},
                   {"errors", make_list(std::move(errors))},
                   {"warnings", make_list(std::move(warnings))},
                   {"summary", summary}});
}

}  // namespace nexa::survey
