#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace nexa::providers {

// Reads server-sent events by the WHATWG rules, wherever the stream is split.
class SseParser {
 public:
  // The type is empty unless the event names one. Both are valid UTF-8.
  using Handler = std::function<void(std::string_view type, std::string_view data)>;

  explicit SseParser(Handler handler, std::size_t max_event_bytes = std::size_t{32} << 20)
      : handler_{std::move(handler)}, max_event_bytes_{max_event_bytes} {}

  // False once an event is too large. The parser is then of no more use.
  [[nodiscard]] bool feed(std::string_view bytes);
  // The body has ended cleanly. Unlike a browser, this hands over an event that lacks its blank line.
  void finish();

 private:
  void read_line(std::string_view line);
  void dispatch();

  Handler handler_;
  std::size_t max_event_bytes_;
  // The start of a line whose end has not come.
  std::string partial_line_;
  std::string type_;
  // Each line with a newline after it.
  std::string data_;
  bool is_first_line_ = true;
  // The last line ended in CR, so an LF that comes next ends no further line.
  bool is_after_return_ = false;
};

}  // namespace nexa::providers
