#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/error_kinds.h"
#include "support/location.h"
#include "value/value.h"

namespace nexa {

struct TraceFrame {
  Location location;
  std::string function;
};

// What unwinds a fiber. An error has an identity, and gains its trace, cause and marks on the way out.
struct Error : Object {
  enum class Form : std::uint8_t {
    Catchable,
    // No handler sees a stop, but `defer`, `errdefer` and `finally` run. Whoever raises one knows it
    // again by its identity.
    Stop,
    // A stop that is no failure, such as `exit(0)`: it skips `errdefer`.
    QuietStop,
  };

  Form form = Form::Catchable;
  std::string kind;
  std::string message;
  // Kinds that it matches besides its own and that one's built-in parents: a Python exception's base
  // classes, `ToolError` once it has left a tool, `ErrorPropagation` once it has passed a `?`.
  std::vector<std::string> also_matches;
  Value payload;
  // Null or an error. Neither this nor `suppressed` ever leads back to this error.
  Value cause;
  std::vector<Value> suppressed;
  // Where it was first raised, innermost first. Empty until then.
  std::vector<TraceFrame> trace;

  bool is_stop() const { return form != Form::Catchable; }
  bool matches(std::string_view kind_name) const;
  void also_match(const ErrorKind& other);
};

Value make_error(std::string_view kind, std::string message);
Value make_error(const ErrorKind& kind, std::string message);
Value make_stop(Error::Form form, std::string message);

// Native code unwinds with these two. They are unrelated types so that catching errors never swallows a
// stop. Any other C++ exception is a fault: it passes through the VM, and no Nexa code runs for it.
struct Raised {
  Value error;
};
struct Stopping {
  Value stop;
};

// Throws Raised or Stopping, whichever fits.
[[noreturn]] void raise(Value error);

[[noreturn]] void raise_formatted(const ErrorKind& kind, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void raise(const ErrorKind& kind, fmt::format_string<Arguments...> format,
                        Arguments&&... arguments) {
  raise_formatted(kind, format, fmt::make_format_args(arguments...));
}

}  // namespace nexa
