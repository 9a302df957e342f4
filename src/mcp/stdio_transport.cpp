// A server that is our child, with one message on each line of its input and output.

#include <csignal>

#include "mcp/messages.h"
#include "mcp/transport.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/json.h"

namespace nexa::mcp {
namespace {

using namespace std::chrono_literals;

// After the end of its input, and again after SIGTERM.
constexpr io::Duration time_to_exit = 2s;
// The end of its output is mostly followed by its exit, which says more.
constexpr io::Duration time_to_explain = 200ms;
constexpr std::size_t log_tail_bytes = 2000;

class StdioTransport final : public Transport {
 public:
  StdioTransport(const run::World& world, const ServerSettings& settings, Listener listener)
      : loop_{world.loop}, listener_{std::move(listener)} {
    io::SpawnResult spawned = world.processes.spawn({
        .arguments = settings.command_line,
        .environment = settings.environment,
        .working_folder = settings.working_folder,
        .on_data = [this](io::Stream from,
                          std::string_view bytes) { from == io::Stream::Output ? read(bytes) : log(bytes); },
        .on_exit = [this](io::ProcessExit exit) { note_exit(exit); },
    });
    if (auto* failure = std::get_if<io::SpawnFailure>(&spawned)) {
      listener_.on_lost(repair_utf8(failure->message));
    } else {
      child_ = std::get<std::unique_ptr<io::Process>>(std::move(spawned));
    }
  }

  io::Pending send(const Value& message, Finished finished) override {
    post(message);
    if (kind_of(message) != MessageKind::Request) finished(std::nullopt);
    return nullptr;
  }

  void post(const Value& message) override {
    if (child_) child_->write(io::Stream::Input, to_json(message) + "\n");
  }

  void close(io::Callback done) override {
    on_closed_ = std::move(done);
    if (!child_) return on_closed_();
    child_->close_input();
    timer_ = loop_.after(time_to_exit, [this] {
      child_->send_signal(SIGTERM);
      timer_ = loop_.after(time_to_exit, [this] { end("it did not exit"); });
    });
  }

 private:
  void read(std::string_view bytes) {
    if (bytes.empty() && !on_closed_) {
      timer_ = loop_.after(time_to_explain, [this] { end("it closed its output"); });
    }
    while (!bytes.empty()) {
      const auto [part, rest] = cut(bytes, "\n");
      line_ += part;
      if (line_.size() > max_message_bytes)
        return end(fmt::format("it sent a message of over {} MiB", max_message_mebibytes));
      if (part.size() < bytes.size()) take_line();
      bytes = rest;
    }
  }

  // Servers print banners and logs where they should not.
  void take_line() {
    if (const auto message = try_parse_json(std::exchange(line_, {}))) listener_.on_message(*message);
  }

  void log(std::string_view bytes) {
    log_ += bytes;
    if (log_.size() <= log_tail_bytes) return;
    // Cut between words: the half of a secret would not be known for one.
    log_.erase(0, log_.find_first_of(" \n", log_.size() - log_tail_bytes));
  }

  void note_exit(io::ProcessExit exit) {
    take_line();
    end(exit.signal != 0 ? fmt::format("it was killed by signal {}", exit.signal)
                         : fmt::format("it exited with code {}", exit.code));
  }

  void end(std::string reason) {
    child_.reset();
    timer_.reset();
    if (const std::string_view tail = trim(log_); !tail.empty())
      reason += "; its error output ends:\n" + repair_utf8(std::string{tail});
    listener_.on_lost(reason);
    if (on_closed_) on_closed_();
  }

  io::Loop& loop_;
  Listener listener_;
  // Null once it has ended.
  std::unique_ptr<io::Process> child_;
  // The start of a line whose end has not come.
  std::string line_;
  std::string log_;
  io::Pending timer_;
  // Empty until `close`.
  io::Callback on_closed_;
};

}  // namespace

std::unique_ptr<Transport> make_stdio_transport(const run::World& world, const ServerSettings& settings,
                                                Transport::Listener listener) {
  return std::make_unique<StdioTransport>(world, settings, std::move(listener));
}

}  // namespace nexa::mcp
