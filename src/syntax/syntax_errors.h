#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>

#include "support/diagnostics.h"

namespace nexa {

// Reports the syntax errors of one file, at most one for each line: a second is nearly always an echo.
class SyntaxErrors {
 public:
  SyntaxErrors(const SourceFile& file, Diagnostics& diagnostics) : file_(file), diagnostics_(diagnostics) {}

  Diagnostic& report(Code code, Span span, std::string message);

  // Text with this many errors is not a program, and reading on would only take time.
  bool overwhelmed() const { return attempts_ > 10 * max_diagnostics; }

  const SourceFile& file() const { return file_; }
  Diagnostics& diagnostics() const { return diagnostics_; }
  // The offset in spans at which the span's line starts.
  std::uint32_t line_start(Span span) const;

 private:
  const SourceFile& file_;
  Diagnostics& diagnostics_;
  std::unordered_set<std::uint32_t> reported_lines_;
  std::size_t attempts_ = 0;
  Diagnostic echo_;
};

}  // namespace nexa
