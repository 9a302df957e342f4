#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/console.h"
#include "runtime/platform.h"

namespace nexa::cli {

enum class Style : std::uint8_t { Plain, Bold, Dim, Good, Attention, Bad };

// Colours text for one output stream, if that is a terminal which wants it.
struct Palette {
  bool is_on = false;

  std::string operator()(Style style, std::string_view text) const;
};

// Standard input and output as a command uses them. It keeps a program's prints for `--json`, keeps escape
// sequences in them from steering a terminal, and owns the progress line.
class Terminal final : public io::Console {
 public:
  Terminal(runtime::LocalPlatform& platform, bool captures_output);
  ~Terminal() override { show_progress({}); }

  // For programs.
  void write_output(std::string_view text) override;
  void write_error(std::string_view text) override;
  void flush() override;
  bool is_interactive() const override { return console_->is_interactive() && !captures_output_; }
  bool is_input_typed() const override;
  io::Pending read_line(std::function<void(std::optional<std::string>)> done) override;
  io::Pending edit_line(std::string_view prompt,
                        std::function<void(std::optional<std::string>)> done) override;
  std::optional<std::size_t> styled_width() const override;
  io::Pending show_spinner(std::string_view message) override;

  // For the command itself.
  void print(std::string_view text);
  std::string take_captured() { return std::exchange(captured_, {}); }
  // Blocks. Nothing at the end of input.
  std::optional<std::string> ask(std::string_view prompt);
  // Called once if output can no longer be written.
  void on_output_failure(std::function<void(std::error_code)> listener) {
    on_output_failure_ = std::move(listener);
  }

  bool can_show_progress() const { return is_error_terminal_; }
  // Replaces the line, unless other text or a prompt is in its way. Empty removes it.
  void show_progress(std::string_view line);

  Palette output_palette() const { return {is_output_terminal_ && wants_colour_}; }
  Palette error_palette() const { return {is_error_terminal_ && wants_colour_}; }
  // In cells. Generous if output is no terminal.
  std::size_t width() const;

 private:
  class Reading;
  class Spinner;

  void draw_progress(std::string_view line);

  io::Loop& loop_;
  std::unique_ptr<io::Console> console_;
  bool captures_output_;
  bool is_output_terminal_;
  bool is_error_terminal_;
  bool wants_colour_;
  std::string captured_;
  std::function<void(std::error_code)> on_output_failure_;

  bool is_progress_shown_ = false;
  bool is_mid_line_ = false;
  int readers_ = 0;
  // They have the progress line to themselves.
  int spinners_ = 0;
};

}  // namespace nexa::cli
