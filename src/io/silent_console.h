#pragma once

#include "io/console.h"

namespace nexa::io {

// Hides what a replay prints.
class SilentConsole final : public Console {
 public:
  void write_output(std::string_view /*text*/) override {}
  void write_error(std::string_view /*text*/) override {}
  void flush() override {}
  bool is_interactive() const override { return false; }
  Pending read_line(std::function<void(std::optional<std::string>)> /*done*/) override { return nullptr; }
};

}  // namespace nexa::io
