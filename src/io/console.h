#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "io/loop.h"

namespace nexa::io {

// Where a run's prints go, and where its input lines come from.
class Console {
 public:
  virtual ~Console() = default;

  // May be held back until `flush`.
  virtual void write_output(std::string_view text) = 0;
  // Shown at once, after any output that was held back.
  virtual void write_error(std::string_view text) = 0;
  virtual void flush() = 0;
  // Why output is being dropped, if it is: its reader has gone (`broken_pipe`), or the disk is full.
  virtual std::error_code output_failure() const { return {}; }

  // Whether a person is there to answer: input and error output are both a terminal.
  virtual bool is_interactive() const = 0;
  // Whether input comes from a terminal.
  virtual bool is_input_typed() const { return is_interactive(); }
  // The next line without its ending, or nothing at the end of input. Readers are served in order.
  [[nodiscard]] virtual Pending read_line(std::function<void(std::optional<std::string>)> done) = 0;
  // The same after a prompt on error output. A terminal lets the line be edited.
  [[nodiscard]] virtual Pending edit_line(std::string_view prompt,
                                          std::function<void(std::optional<std::string>)> done) {
    write_error(prompt);
    return read_line(std::move(done));
  }

  // The width in cells of the terminal that output goes to. Nothing if there is none, or it wants no colour.
  virtual std::optional<std::size_t> styled_width() const { return std::nullopt; }
  // It turns for as long as the activity lasts. Null if nobody would see it.
  [[nodiscard]] virtual Pending show_spinner(std::string_view /*message*/) { return nullptr; }
};

}  // namespace nexa::io
