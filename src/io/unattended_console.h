#pragma once

#include <utility>

#include "io/console.h"

namespace nexa::io {

// For the many runs of a worker or server. They print to one console, and their input has ended.
class UnattendedConsole final : public Console {
 public:
  UnattendedConsole(Console& shared, Loop& loop) : shared_{shared}, loop_{loop} {}

  void write_output(std::string_view text) override { shared_.write_output(text); }
  void write_error(std::string_view text) override { shared_.write_error(text); }
  void flush() override { shared_.flush(); }
  bool is_interactive() const override { return false; }
  Pending read_line(std::function<void(std::optional<std::string>)> done) override {
    return loop_.defer([done = std::move(done)] { done(std::nullopt); });
  }

 private:
  Console& shared_;
  Loop& loop_;
};

}  // namespace nexa::io
