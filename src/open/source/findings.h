#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/diagnostics.h"

namespace nexa::open {

// Its code is one of those that `language "3.0"` fixes, which are not the codes of ordinary programs.
struct Finding {
  std::string_view code;
  Span span;
  std::string message;
};

class Findings {
 public:
  template <class... Arguments>
  void add(std::string_view code, Span span, fmt::format_string<Arguments...> format,
           Arguments&&... arguments) {
    if (!is_full()) all_.push_back({code, span, fmt::format(format, std::forward<Arguments>(arguments)...)});
  }

  bool is_empty() const { return all_.empty(); }
  bool is_full() const { return all_.size() >= max_diagnostics; }
  std::vector<Finding> take() { return std::move(all_); }

 private:
  std::vector<Finding> all_;
};

}  // namespace nexa::open
