#include "support/diagnostics.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace nexa {

std::span<const std::string_view> all_code_ids() {
#define NEXA_ID(name, id) std::string_view(id),
  static constexpr std::array ids{NEXA_DIAGNOSTIC_CODES(NEXA_ID)};
#undef NEXA_ID
  return ids;
}

Diagnostic& Diagnostic::label(std::string text) {
  primary.text = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::also(Span span, std::string text) {
  secondary.push_back({span, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::help(std::string text) {
  help_text = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::suggest(std::optional<std::string_view> name) {
  if (!name) return *this;
  replacement = *name;
  return help(fmt::format("did you mean `{}`?", *name));
}

Diagnostic& Diagnostics::report(Severity severity, Code code, Span span, std::string message) {
  Diagnostic& diagnostic = is_full(severity) ? dropped_ : kept_.emplace_back();
  ++(severity == Severity::Error ? errors_ : warnings_);
  diagnostic = {.code = code, .severity = severity, .message = std::move(message), .primary = {.span = span}};
  return diagnostic;
}

void Diagnostics::absorb(Diagnostics other, Severity severity) {
  for (Diagnostic& diagnostic : other.kept_) {
    diagnostic.severity = severity;
    Diagnostic& place = report(severity, diagnostic.code, {}, {});
    place = std::move(diagnostic);
  }
  (severity == Severity::Error ? errors_ : warnings_) += other.errors_ + other.warnings_ - other.kept_.size();
}

void Diagnostics::sort() {
  std::ranges::sort(kept_, {}, [](const Diagnostic& diagnostic) {
    return std::tie(diagnostic.primary.span.begin, diagnostic.code, diagnostic.message);
  });
}

}  // namespace nexa
