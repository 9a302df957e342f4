#include <algorithm>
#include <array>
#include <set>

#include "check/effects/listing.h"
#include "lsp/answers.h"
#include "lsp/surroundings.h"
#include "support/overloaded.h"
#include "support/text.h"
#include "support/unicode.h"
#include "syntax/comments.h"

namespace nexa::lsp {
namespace {

constexpr std::size_t most_lines = 16;
constexpr std::size_t most_meanings = 6;

// Indexed by Recovery, which puts the worst first.
constexpr auto write_classes = std::to_array<std::string_view>(
    {"**write**. If a crash interrupts it, its outcome is unknown and an operator is asked",
     "**write**. If a crash interrupts it, its `reconcile` function says whether it happened",
     "**keyed write**. If a crash interrupts it, it runs again under its key",
     "**write, exactly once**. If a crash interrupts it, the runtime finds out whether it landed"});
constexpr std::string_view read_class = "**read**. If a crash interrupts it, it runs again";

std::string_view class_of(Recovery recovery) {
  return write_classes.at(static_cast<std::size_t>(recovery));
}

std::string_view class_of(const Declaration& builtin) {
  if (builtin.leaves_evidence) return class_of(Recovery::ExactlyOnce);
  switch (builtin.effect) {
    case EffectClass::Pure: break;
    case EffectClass::Observation: return "**observation**. Its value is recorded";
    case EffectClass::Read: return read_class;
    case EffectClass::KeyedWrite: return class_of(Recovery::Keyed);
    case EffectClass::Write: return class_of(Recovery::Operator);
  }
  return {};
}

// Its fence is longer than any run of backticks in it, so that the source stays text.
std::string fenced(std::string_view text, std::string_view language = "nexa") {
  std::vector<std::string_view> lines = split(trim(text), "\n");
  if (lines.size() > most_lines) {
    lines.resize(most_lines);
    lines.emplace_back("...");
  }
  std::size_t longest = 2;
  std::size_t run = 0;
  for (const char byte : text) {
    run = byte == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return fmt::format("{0}{1}\n{2}\n{0}", std::string(longest + 1, '`'), language, join(lines, "\n"));
}

std::string describe_comment(const SourceSet& sources, Span span) {
  const std::string comment = comment_above(sources, span);
  return comment.empty() ? "" : "\n\n" + fenced(comment, "text");
}

std::string describe_effects(const Analysis& analysis, const Symbol& symbol) {
  const CheckedProgram& program = analysis.draft.program;
  if (analysis.is_open_program ||
      (symbol.kind != Symbol::Kind::Function && symbol.kind != Symbol::Kind::Tool))
    return {};
  if (!program.ok()) {
    const bool is_tool =
        symbol.kind == Symbol::Kind::Tool || program.sources.text(symbol.header).starts_with('@');
    return is_tool ? "\n\nEffect: not known until the program has no errors." : "";
  }
  const std::vector<EffectsOf> listing = list_effects(program, analysis.catalog, symbol.name);
  if (listing.empty()) return {};
  const std::vector<ReachedWrite>& writes = listing.back().writes;
  if (writes.empty()) return fmt::format("\n\nEffect: {}.", read_class);
  const Recovery worst = std::ranges::min(writes, {}, &ReachedWrite::recovery).recovery;
  std::set<std::string_view> names;
  for (const ReachedWrite& write : writes) {
    if (write.recovery == worst) names.insert(write.name);
  }
  const bool is_guarded = std::ranges::min(writes, {}, &ReachedWrite::approval).approval == Approval::Always;
  return fmt::format("\n\nEffect: {} (`{}`).{}", class_of(worst), join(names, "`, `"),
                     is_guarded ? " It needs approval." : "");
}

std::string describe(const Declaration& builtin, bool is_method) {
  std::string text = fmt::format("{}\n\n{}", fenced(signature_of(builtin, is_method)), builtin.help);
  if (const std::string_view effect = class_of(builtin); !effect.empty())
    text += fmt::format("\n\nEffect: {}.", effect);
  return text;
}

std::string describe(const Analysis& analysis, const Variable& variable) {
  const std::string_view type = variable.span.begin == 0 ? "" : find_site(analysis, variable.span.begin).type;
  return fmt::format("{}\n\n{}", fenced(fmt::format("{}{}{}", variable.name, type.empty() ? "" : ": ", type)),
                     variable.role == VariableRole::Parameter ? "A parameter." : "A variable.");
}

std::string describe(const Analysis& analysis, const Meaning& meaning) {
  return std::visit(
      Overloaded{
          [&](const Variable* variable) { return describe(analysis, *variable); },
          [&](const Symbol* symbol) {
            const bool is_part = symbol->kind == Symbol::Kind::Field || symbol->kind == Symbol::Kind::Variant;
            return fenced(analysis.sources().text(symbol->header)) +
                   (is_part ? "" : describe_comment(analysis.sources(), symbol->span)) +
                   describe_effects(analysis, *symbol);
          },
          [](const Declaration* builtin) { return describe(*builtin, false); },
          [](BuiltinMethod method) { return describe(*method.declaration, true); },
          [](const ErrorKind* kind) {
            return fenced(kind->name) + (kind->parent == nullptr
                                             ? "\n\nAny error."
                                             : fmt::format("\n\nA kind of `{}`.", kind->parent->name));
          },
          [](Namespace) { return std::string(); },
      },
      meaning);
}

}  // namespace

Value hover(const Cursor& cursor) {
  const Word word = word_at(cursor);
  std::vector<std::string> parts;
  for (const Meaning& meaning : meanings_of(cursor, word)) {
    if (parts.size() < most_meanings) parts.push_back(describe(cursor.analysis, meaning));
  }
  if (parts.empty() || surroundings_of(cursor, word).is_prose) return {};
  return make_map(
      {{"contents", make_map({{"kind", "markdown"}, {"value", repair_utf8(join(parts, "\n\n---\n\n"))}})},
       {"range", cursor.analysis.range_of(word.span)}});
}

}  // namespace nexa::lsp
