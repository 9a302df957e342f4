#include "serve/application.h"

#include <algorithm>

#include "io/addresses.h"
#include "runtime/invocation.h"
#include "support/text.h"
#include "web/authority.h"
#include "web/visit.h"

namespace nexa::serve {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration lingering_time = 2s;

// They may read globals, so the top-level statements run once for them.
web::ServerSettings work_out_settings(const Host& host,
                                      const std::shared_ptr<const runtime::Program>& program,
                                      const std::vector<web::Site>& sites, io::Console& console) {
  if (!declares_auth(*program) &&
      std::ranges::all_of(sites, [](const auto& site) { return site.cors.empty(); }))
    return {.cors = std::vector<std::vector<Value>>(sites.size())};

  const auto execution =
      host.runtime.start(program, runtime::invoke_server_settings(), {.ignores_twin = true}, console);
  std::optional<run::Ending> ending;
  execution->start([&](run::Ending given) { ending = std::move(given); });
  host.runtime.platform().loop().run_until([&] { return ending.has_value(); });
  const run::Ending& ended = ending.value();
  if (ended.fault) throw run::Fault{*ended.fault};
  const auto& settings = execution->run()->attachments().get<web::ServerSettings>();
  if (ended.report.status != journal::Status::Completed || settings.cors.size() != sites.size())
    runtime::refuse("the `auth` and `cors` settings cannot be worked out: {}",
                    describe_failure(ended.report));
  return settings;
}

std::vector<CorsPolicy> read_policies(const std::vector<Value>& settings) {
  try {
    return {settings.begin(), settings.end()};
  } catch (const Raised& raised) {
    throw runtime::Refusal{raised.error.as_error().message};
  }
}

// If another server comes first, its secret is the one.
void ensure_secret(runtime::Platform& platform, const web::AuthSettings& settings) {
  journal::Change change;
  web::Authority{platform.store(), platform.loop(), settings}.secret_made_by(change);
  if (!change.records.is_empty())
    journal::change_and_wait(platform.store(), platform.loop(), std::move(change));
}

// A page can have its own name lead to this machine, and would then count as our own origin.
HttpLimits with_host_check(HttpLimits limits, const std::string& bound_host, const std::string& public_url) {
  limits.admits = [is_open = !io::is_loopback(bound_host), bound_host,
                   public_name = host_name(cut(cut(public_url, "://").second, "/").first)](
                      std::string_view host, std::optional<std::string_view> /*origin*/) {
    if (is_open) return true;
    const std::string name = host_name(host);
    return name == bound_host || name.empty() || name == public_name || io::is_loopback(name);
  };
  return limits;
}

}  // namespace

Application::Application(io::EventLoop& loop, const Host& host,
                         const std::shared_ptr<const runtime::Program>& program,
                         const ApplicationOptions& options)
    : console_{host.log, host.runtime.platform().loop()}, loop_{loop} {
  std::vector<web::Site> sites = web::sites_of(vm::Instance{program->bytecode()});
  if (sites.empty()) runtime::refuse("the program declares no `server`");
  std::vector<Listener> listeners;
  listeners.reserve(sites.size());
  for (const web::Site& site : sites)
    listeners.emplace_back(
        ListenAddress{options.host, listeners.empty() ? options.port.value_or(site.port) : site.port});

  // A damaged store is refused now, and not once for each request.
  if (host.runtime.platform().has_store()) host.runtime.platform().store();
  host.runtime.reuse_settings();
  const web::ServerSettings settings = work_out_settings(host, program, sites, console_);
  auth_ = settings.auth;
  if (declares_auth(*program)) ensure_secret(host.runtime.platform(), *auth_);

  worker_.emplace(host.runtime, program, console_, options.worker);
  const SiteServer::Shared shared{host, program, *auth_,
                                  runs_.emplace(host, program, *worker_, console_, counters_, options.limits),
                                  counters_};
  for (std::size_t index = 0; index < sites.size(); ++index) {
    origins_.push_back(listeners[index].origin());
    SiteServer& site = sites_.emplace_back(shared, std::move(sites[index]), index, origins_.back(),
                                           read_policies(settings.cors[index]));
    servers_.emplace_back(loop, std::move(listeners[index]),
                          with_host_check(options.limits, options.host, auth_->public_url),
                          std::bind_front(&SiteServer::handle, &site));
  }
}

Application::~Application() = default;

void Application::stop(io::Duration grace) {
  for (HttpServer& server : servers_) server.stop_accepting();
  runs_.value().stop();
  worker_.value().stop(grace);
}

bool Application::has_stopped() const {
  if (!worker().has_stopped()) return false;
  if (!lingering_) lingering_ = loop_.after(lingering_time, [this] { has_lingered_ = true; });
  return has_lingered_ ||
         (!runs_.value().has_repeats() && std::ranges::none_of(servers_, &HttpServer::is_sending));
}

}  // namespace nexa::serve
