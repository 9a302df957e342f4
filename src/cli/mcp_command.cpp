// `mcp`: serves a program's flows as MCP tools.

#include <csignal>
#include <filesystem>

#include "cli/advice.h"
#include "cli/command.h"
#include "cli/loading.h"
#include "cli/run_options.h"
#include "io/addresses.h"
#include "io/standard_console.h"
#include "mcp/messages.h"
#include "serve/mcp_transports.h"
#include "support/unicode.h"

namespace nexa::cli {
namespace {

struct McpOptions {
  ProgramOptions program;
  run::Limits limits;
  std::optional<std::string> http_address;

  void declare(Grammar& grammar) {
    grammar.add_store();
    program.add_file(grammar);
    program.add_harness(grammar);
    add_limits(grammar, limits);
    grammar.add("--http [HOST:]PORT", http_address,
                "Serve HTTP, not standard input and output, and print the URL (default host: 127.0.0.1)");
  }
};

// Parks the service at the first signal. A second one then ends the process, which is as safe as any death.
class Stopper {
 public:
  Stopper(io::EventLoop& loop, serve::McpService& service) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      listeners_.push_back(loop.on_signal(number, [this, &service, number] {
        exit_code_ = exit_codes::signal_base + number;
        service.park();
        listeners_.clear();
      }));
    }
  }

  int exit_code() const { return exit_code_; }

 private:
  int exit_code_ = exit_codes::success;
  std::vector<io::Pending> listeners_;
};

serve::Host host_for(Session& session, const run::Limits& limits) {
  // Whoever reads the advice does not know in which folder the client has started this server.
  const std::string file = session.platform.store_path();
  session.shown_store =
      file.empty() ? session.platform.shown_store() : std::filesystem::absolute(file).string();
  const auto advise = [&session](const std::string& run_id, const run::Report& report) {
    const SourceView sources{session.runtime.shown_sources(run_id)};
    const Adviser adviser{session, Palette{}, run_id, sources};
    const std::string advice = adviser.advise(report);
    return advice.empty() ? "To see where it stands:\n" + adviser.suggest({"show", run_id}) : advice;
  };
  return {session.runtime, session.terminal, limits, advise};
}

void warn(Session& session, std::string_view text) {
  const std::string label = session.terminal.error_palette()(Style::Attention, "warning:");
  session.terminal.write_error(fmt::format("{} {}\n", label, escape_controls(text)));
}

void serve_stdio(Session& session, serve::McpService& service) {
  const std::unique_ptr<io::Console> console = io::make_standard_console(session.platform.loop());
  const serve::McpOverStdio transport{service, *console};
  session.platform.loop().run_until([&] { return service.has_parked(); });
}

void serve_http(Session& session, serve::McpService& service, const serve::ListenAddress& address) {
  serve::Listener listener{address};
  if (!io::is_loopback(address.host))
    warn(session, "anyone who can reach this address can call the flows, since nothing asks for a password");
  session.terminal.print(fmt::format("{}{}\n", listener.origin(), serve::McpOverHttp::path));
  session.terminal.flush();

  serve::McpOverHttp transport{service};
  const serve::HttpServer server{session.platform.loop(),
                                 std::move(listener),
                                 {.max_body_bytes = mcp::max_message_bytes},
                                 std::bind_front(&serve::McpOverHttp::handle, &transport)};
  session.platform.loop().run_until([&] { return service.has_parked() && !server.is_sending(); });
}

int mcp_command(Session& session, const McpOptions& options) {
  serve::FlowTools tools{load_runnable(session, options.program)};
  for (const std::string& omission : tools.omissions()) warn(session, omission);
  serve::McpService service{host_for(session, options.limits), std::move(tools)};
  const Stopper stopper{session.platform.loop(), service};
  if (const std::optional<std::string>& address = options.http_address) {
    serve_http(session, service, serve::parse_listen_address(*address));
  } else {
    serve_stdio(session, service);
  }
  return stopper.exit_code();
}

}  // namespace

Commands mcp_commands() {
  static constexpr std::array commands{
      command<McpOptions, mcp_command>("mcp", "Serve a program's flows as MCP tools",
                                       "nexa mcp desk.nx --http 8000"),
  };
  return commands;
}

}  // namespace nexa::cli
