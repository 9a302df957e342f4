#include "lsp/diagnostics.h"

#include <algorithm>

#include "support/unicode.h"

namespace nexa::lsp {
namespace {

constexpr int error_severity = 1;
constexpr int warning_severity = 2;

Value make_diagnostic(const Value& range, int severity, std::string_view code, std::string message) {
  return make_map({{"range", range},
                   {"severity", severity},
                   {"code", code},
                   {"source", "nexa"},
                   {"message", repair_utf8(std::move(message))}});
}

Value from_core(const Workspace& workspace, const Analysis& analysis, const Diagnostic& finding) {
  const Span span = finding.primary.span;
  Value diagnostic = make_diagnostic(
      span.begin == 0 ? Positions("").range_of(0, 0) : analysis.range_of(span),
      finding.severity == Severity::Error ? error_severity : warning_severity, code_id(finding.code),
      finding.help_text.empty() ? finding.message : finding.message + "\n" + finding.help_text);
  std::vector<Value> related;
  for (const Label& label : finding.secondary) {
    const SourceFile* file = analysis.sources().file_of(label.span);
    if (file == nullptr) continue;
    const Value location =
        make_map({{"uri", workspace.uri_of(*file)}, {"range", analysis.range_of(label.span)}});
    related.push_back(make_map({{"location", location}, {"message", repair_utf8(label.text)}}));
  }
  if (!related.empty()) diagnostic.own_map().set("relatedInformation", make_list(std::move(related)));
  return diagnostic;
}

Value from_open(const Analysis& analysis, const Value& finding) {
  const SourceFile& file = analysis.sources().files().front();
  const Value span = member(finding, "span");
  const auto offset_of = [&](std::string_view line, std::string_view column) {
    const std::int64_t number = std::max<std::int64_t>(member(span, line).as_int(), 1);
    std::size_t offset = file.line_starts.at(static_cast<std::size_t>(number - 1));
    for (std::int64_t left = member(span, column).as_int() - 1; left > 0 && offset < file.text.size(); --left)
      next_code_point(file.text, offset);
    return offset;
  };
  const Value range =
      analysis.positions(file).range_of(offset_of("line", "column"), offset_of("end_line", "end_column"));
  return make_diagnostic(range, error_severity, member_text(finding, "code"),
                         std::string(member_text(finding, "message")));
}

}  // namespace

std::map<std::string, std::vector<Value>> collect_diagnostics(Workspace& workspace) {
  // Of the programs that include a file, one speaks for it.
  std::map<std::string, const Analysis*> speakers;
  std::map<std::string, std::vector<Value>> found;
  std::vector<std::pair<std::string, const Analysis*>> programs;
  for (const auto& [uri, document] : workspace.documents()) {
    found.try_emplace(uri);
    speakers[uri] = &workspace.analyse(document);
    if (speakers[uri] == document.analysis.get()) programs.emplace_back(uri, speakers[uri]);
  }
  for (const auto& [main_uri, analysis] : programs) {
    for (const Value& finding : analysis->open_diagnostics)
      found[main_uri].push_back(from_open(*analysis, finding));
    for (const Diagnostic& finding : analysis->draft.program.diagnostics.kept()) {
      const SourceFile* file = analysis->sources().file_of(finding.primary.span);
      const std::string uri = file == nullptr ? main_uri : workspace.uri_of(*file);
      if (speakers.try_emplace(uri, analysis).first->second == analysis)
        found[uri].push_back(from_core(workspace, *analysis, finding));
    }
  }
  return found;
}

}  // namespace nexa::lsp
