#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "value/objects.h"

namespace nexa::open {

// What a command cannot do, under a code that scripts rely on, such as `lock_mismatch`.
// The VM takes it for a fault, so code that is part of a run catches it before it gets that far.
class Failure : public std::runtime_error {
 public:
  Failure(std::string code, const std::string& message, Value details = make_map())
      : runtime_error{message}, code_{std::move(code)}, details_{std::move(details)} {}

  const std::string& code() const { return code_; }
  // A map of further fields for whoever reads the error as JSON.
  const Value& details() const { return details_; }

 private:
  std::string code_;
  Value details_;
};

template <class... Arguments>
[[noreturn]] void fail(std::string_view code, fmt::format_string<Arguments...> format,
                       Arguments&&... arguments) {
  throw Failure{std::string{code}, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

// Inside a `catch`: whatever was thrown, under a code.
Failure current_failure();

}  // namespace nexa::open
