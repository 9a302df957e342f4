#pragma once

#include <cstdint>
#include <string>

// The formatter changes only the white space between tokens and comments. It neither joins nor splits lines:
// a line break can end a statement, and where a long line is best broken is for its author to say.
namespace nexa::format {

struct Outcome {
  enum class Kind : std::uint8_t {
    Formatted,
    HasSyntaxErrors,
    // The new text would not have been the same program. That is a fault of the formatter.
    Unverified,
  };

  Kind kind{};
  // The new source; or else, for a terminal, why there is none.
  std::string text;
};

// For the core language. `path` is only for messages, and no include is read.
Outcome format_source(const std::string& path, std::string text);

Outcome unverified(const std::string& path);

}  // namespace nexa::format
