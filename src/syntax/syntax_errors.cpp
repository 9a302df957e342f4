#include "syntax/syntax_errors.h"

#include <algorithm>

namespace nexa {

Diagnostic& SyntaxErrors::report(Code code, Span span, std::string message) {
  ++attempts_;
  if (!reported_lines_.insert(line_start(span)).second) return echo_ = {};
  return diagnostics_.report(Severity::Error, code, span, std::move(message));
}

std::uint32_t SyntaxErrors::line_start(Span span) const {
  const std::uint32_t offset = std::max(span.begin - file_.base, file_.line_starts.front());
  return file_.base + *std::prev(std::ranges::upper_bound(file_.line_starts, offset));
}

}  // namespace nexa
