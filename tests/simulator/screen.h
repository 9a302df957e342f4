#pragma once

#include <string>
#include <vector>

#include "io/console.h"

namespace nexa::simulator {

// The output of one process. What was never flushed dies with it. The programs print whole lines.
class Screen final : public io::Console {
 public:
  struct Line {
    std::string text;
    // When it was printed, on the clock that stamps the journal's entries.
    std::int64_t wall_time_us = 0;
  };

  explicit Screen(io::Loop& loop) : loop_{loop} {}

  void write_output(std::string_view text) override {
    lines_.push_back({std::string{text.substr(0, text.size() - 1)}, loop_.wall_time().count()});
  }
  void write_error(std::string_view /*text*/) override { flush(); }
  void flush() override { shown_count_ = lines_.size(); }
  bool is_interactive() const override { return false; }
  io::Pending read_line(std::function<void(std::optional<std::string>)> done) override {
    return loop_.defer([done = std::move(done)] { done(std::nullopt); });
  }

  std::vector<Line> take_shown() {
    lines_.resize(std::exchange(shown_count_, 0));
    return std::exchange(lines_, {});
  }

 private:
  io::Loop& loop_;
  std::vector<Line> lines_;
  std::size_t shown_count_ = 0;
};

}  // namespace nexa::simulator
