#include "survey/layout.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "syntax/parse.h"

namespace nexa::survey {
namespace {

constexpr std::array parse_errors{Code::InvalidEncoding, Code::LimitExceeded,     Code::UnknownVersion,
                                  Code::InvalidToken,    Code::UnclosedDelimiter, Code::UnexpectedToken,
                                  Code::ForeignSyntax,   Code::InvalidAssignment, Code::DuplicateParameter};

// The rest are skills files and Python tools.
bool is_nexa(const SourceFile& file) {
  return file.id == 0 || !(file.display_path.ends_with(".md") || file.display_path.ends_with(".py"));
}

void read_annotation(std::string_view comment, Annotation annotation, std::vector<Annotation>& found) {
  const std::size_t start = comment.find_first_not_of("/ \t");
  if (!comment.starts_with("//") || start == std::string_view::npos) return;
  const auto [tag, features] = cut(comment.substr(start), ":");
  if (trim(tag) != "@implements" && trim(tag) != "@supports") return;
  annotation.kind = trim(tag).substr(1);
  for (const std::string_view feature : split(features, ",")) {
    annotation.feature = trim(feature);
    if (!annotation.feature.empty()) found.push_back(annotation);
  }
}

}  // namespace

bool is_parse_error(const Diagnostic& diagnostic) {
  return diagnostic.severity == Severity::Error && std::ranges::count(parse_errors, diagnostic.code) != 0;
}

const Diagnostic* find_gap(const CheckedProgram& program) {
  for (const Diagnostic& diagnostic : program.diagnostics.kept()) {
    const bool is_unread = diagnostic.code == Code::UnreadableFile || diagnostic.code == Code::CyclicInclude;
    if (is_parse_error(diagnostic) || (is_unread && program.scopes.empty())) return &diagnostic;
  }
  return nullptr;
}

Layout::Layout(const CheckedProgram& program) : sources_{program.sources} {
  Arena arena;
  Diagnostics known;
  ParseContext context{.arena = arena};
  for (const AgentInfo& agent : program.agents) context.agent_names.insert(agent.syntax->name.text);
  for (const SourceFile& file : sources_.files()) {
    if (!is_nexa(file)) continue;
    SyntaxErrors errors{file, known};
    const Tokens tokens = tokenize(errors);
    if (tokens.state == Tokens::State::Refused) continue;
    const ast::File tree = parse(tokens, errors, context);
    for (const ast::Text& path : tree.includes) includes_.emplace_back(path.value);
    for (const ast::Decl& declaration : tree.declarations) declarations_.push_back(declaration.span);
    comments_.insert(comments_.end(), tokens.comments.begin(), tokens.comments.end());
  }
  std::ranges::sort(comments_, {}, &Span::begin);
}

Span Layout::declaration_around(Span place) const {
  const auto found = std::ranges::upper_bound(declarations_, place.begin, {}, &Span::end);
  return found != declarations_.end() && found->begin <= place.begin ? *found : place;
}

std::vector<Annotation> Layout::annotations_of(const ast::Agent& agent) const {
  const auto last = std::ranges::upper_bound(comments_, agent.name.span.begin, {}, &Span::begin);
  const SourceFile* file = sources_.file_of(agent.name.span);
  // Those among its decorators, and those above it with only white space in between.
  auto first = last;
  for (std::uint32_t top = declaration_around(agent.name.span).begin; first != comments_.begin(); --first) {
    const Span comment = first[-1];
    if (comment.begin < file->base) break;
    if (comment.end < top && !trim(sources_.text({comment.end, top})).empty()) break;
    top = std::min(top, comment.begin);
  }
  std::vector<Annotation> found;
  for (; first != last; ++first)
    read_annotation(sources_.text(*first), {.agent = &agent, .line = sources_.locate(*first).line}, found);
  return found;
}

}  // namespace nexa::survey
