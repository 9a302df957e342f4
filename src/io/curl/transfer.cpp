#include "io/curl/transfer.h"

#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "io/addresses.h"

namespace nexa::io::curl {
namespace {

using Cause = HttpFailure::Cause;

constexpr std::size_t max_head_bytes = std::size_t{1024} * 1024;
// libcurl refuses a longer timeout.
constexpr Duration longest_timeout = std::chrono::days(24);

std::string numeric_host(const curl_sockaddr& address) {
  std::array<char, NI_MAXHOST> host{};
  ::getnameinfo(&address.addr, address.addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

}  // namespace

Transfer::Transfer(EventLoop& loop, HttpRequest request, std::function<void(HttpResult)> done)
    : loop_(loop), request_(std::move(request)), done_(std::move(done)), started_(loop.steady_time()) {}

void Transfer::start(Shard& shard) {
  shard_ = &shard;
  try {
    url_.emplace().go_to(request_.url);
    send();
  } catch (const std::invalid_argument& error) {
    refuse(Cause::InvalidRequest, error.what());
  }
}

void Transfer::refuse(Cause cause, std::string message) {
  note_failure(cause, std::move(message));
  hop_.ended = true;
  report_soon();
}

void Transfer::abandon() {
  release_handle();
  next_report_.reset();
  done_ = nullptr;
}

void Transfer::send() {
  hop_ = {.headers = make_header_list(request_)};
  // Behind a proxy, the URL is the only place where the address shows.
  if (!may_reach(url_->host())) {
    note_end(CURLE_COULDNT_CONNECT);
    return;
  }
  easy_ = shard_->borrow();
  set_callbacks();
  set_method();
  set_route();
  shard_->start(easy_, [this](CURLcode code) { note_end(code); });
}

void Transfer::set_callbacks() {
  const auto set = library().easy_setopt;
  set(easy_, CURLOPT_OPENSOCKETFUNCTION, &on_connect);
  set(easy_, CURLOPT_OPENSOCKETDATA, this);
  set(easy_, CURLOPT_PREREQFUNCTION, &on_send);
  set(easy_, CURLOPT_PREREQDATA, this);
  set(easy_, CURLOPT_HEADERFUNCTION, &on_head_line);
  set(easy_, CURLOPT_HEADERDATA, this);
  set(easy_, CURLOPT_WRITEFUNCTION, &on_body);
  set(easy_, CURLOPT_WRITEDATA, this);
  set(easy_, CURLOPT_ERRORBUFFER, error_text_.data());
}

void Transfer::set_method() {
  const auto set = library().easy_setopt;
  const std::string& method = request_.method;
  // This also takes back the body and the NOBODY of the handle's last request.
  set(easy_, CURLOPT_HTTPGET, 1L);
  if (method == "HEAD") {
    set(easy_, CURLOPT_NOBODY, 1L);
  } else if (!request_.body.empty() || (method != "GET" && method != "DELETE")) {
    set(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(easy_, CURLOPT_POSTFIELDS, request_.body.data());
  }
  set(easy_, CURLOPT_CUSTOMREQUEST, method.c_str());
  set(easy_, CURLOPT_HTTPHEADER, hop_.headers.get());
}

void Transfer::set_route() {
  const auto set = library().easy_setopt;
  // libcurl keeps the text of the handle's last URL, and some releases prefer it to a new CURLU.
  set(easy_, CURLOPT_URL, nullptr);
  set(easy_, CURLOPT_CURLU, url_->handle());
  set(easy_, CURLOPT_PROXY, is_loopback(url_->host()) ? "" : nullptr);
  set(easy_, CURLOPT_FRESH_CONNECT, static_cast<long>(request_.fresh_connection));
  set(easy_, CURLOPT_FORBID_REUSE, static_cast<long>(request_.fresh_connection));

  std::chrono::milliseconds limit{0};
  if (request_.timeout != Duration::zero()) {
    const Duration left = request_.timeout - (loop_.steady_time() - started_);
    limit = std::chrono::ceil<std::chrono::milliseconds>(std::clamp(left, Duration(1), longest_timeout));
  }
  set(easy_, CURLOPT_TIMEOUT_MS, static_cast<long>(limit.count()));
}

void Transfer::release_handle() {
  if (easy_ != nullptr) {
    library().easy_setopt(easy_, CURLOPT_ERRORBUFFER, nullptr);
    shard_->give_back(std::exchange(easy_, nullptr));
  }
}

curl_socket_t Transfer::on_connect(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  return transfer.may_reach(numeric_host(*address)) ? transfer.shard_->open_socket(*address)
                                                    : CURL_SOCKET_BAD;
}

// When a pooled connection closes unanswered, libcurl sends the request again, whatever its method.
int Transfer::on_send(void* self, char* peer_address, char* /*own_address*/, int /*peer_port*/,
                      int /*own_port*/) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  if (transfer.hop_.sent) {
    transfer.note_failure(Cause::Connection,
                          fmt::format("{} closed the connection without an answer", transfer.url_->origin()));
  }
  // A pooled connection has not been through this request's `on_connect`.
  if (transfer.hop_.failure || !transfer.may_reach(peer_address)) {
    return CURL_PREREQFUNC_ABORT;
  }
  transfer.hop_.sent = transfer.maybe_sent_ = true;
  return CURL_PREREQFUNC_OK;
}

std::size_t Transfer::on_head_line(char* bytes, std::size_t /*size*/, std::size_t count, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  transfer.hop_.head_bytes += count;
  if (transfer.hop_.head_bytes > max_head_bytes) {
    transfer.note_failure(Cause::TooLarge, fmt::format("the headers from {} are larger than {} bytes",
                                                       transfer.url_->origin(), max_head_bytes));
    return 0;
  }
  read_head_line({bytes, count}, transfer.hop_.response);
  return count;
}

std::size_t Transfer::on_body(char* bytes, std::size_t /*size*/, std::size_t count, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  const std::size_t max_bytes = transfer.request_.max_body_bytes;
  transfer.hop_.body_bytes += count;
  if (max_bytes != 0 && transfer.hop_.body_bytes > max_bytes) {
    transfer.note_failure(Cause::TooLarge, fmt::format("the response from {} is larger than {} bytes",
                                                       transfer.url_->origin(), max_bytes));
    return 0;
  }
  transfer.hop_.response.body.append(bytes, count);
  if (transfer.is_streaming()) {
    transfer.report_soon();
  }
  return count;
}

bool Transfer::may_reach(const std::string& host) {
  if (request_.refuse_link_local && is_link_local(host)) {
    note_failure(Cause::Forbidden, fmt::format("{} leads to a link-local address", url_->origin()));
    return false;
  }
  return true;
}

bool Transfer::is_streaming() const {
  return request_.on_body && hop_.response.status / 100 == 2;
}

std::optional<std::string> Transfer::redirect_target() const {
  const int status = hop_.response.status;
  const bool is_redirect = status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
  if (!is_redirect || request_.max_redirects <= 0 ||
      (request_.method != "GET" && request_.method != "HEAD")) {
    return std::nullopt;
  }
  return std::optional<std::string>(find_header(hop_.response.headers, "Location"));
}

void Transfer::follow(const std::string& target) {
  release_handle();
  const std::string origin = url_->origin();
  if (++redirects_ > request_.max_redirects) {
    refuse(Cause::Connection,
           fmt::format("{} redirected more than {} times", origin, request_.max_redirects));
    return;
  }
  try {
    url_->go_to(target);
    if (url_->origin() != origin) {
      request_.headers.clear();
    }
    send();
  } catch (const std::invalid_argument& error) {
    refuse(Cause::Connection, fmt::format("cannot follow a redirect from {}: {}", origin, error.what()));
  }
}

void Transfer::note_failure(Cause cause, std::string message) {
  if (!hop_.failure) {
    hop_.failure = HttpFailure{.cause = cause, .maybe_sent = maybe_sent_, .message = std::move(message)};
  }
}

void Transfer::note_end(CURLcode code) {
  if (code != CURLE_OK) {
    std::string_view reason = error_text_.data();
    // libcurl quotes a proxy's URL, with its password, when it cannot use it.
    if (reason.empty() || reason.find('@') != std::string_view::npos) {
      reason = library().easy_strerror(code);
    }
    note_failure(code == CURLE_OPERATION_TIMEDOUT ? Cause::Timeout : Cause::Connection,
                 fmt::format("the request to {} failed: {}", url_->origin(), reason));
  }
  hop_.ended = true;
  report_soon();
}

void Transfer::report_soon() {
  if (!next_report_) {
    next_report_ = loop_.defer([this] { shared_from_this()->report(); });
  }
}

void Transfer::report() {
  next_report_.reset();
  // A request sent by the caller's callback drives libcurl, which may add to the body before it returns.
  while (is_streaming() && !hop_.response.body.empty()) {
    const std::string piece = std::exchange(hop_.response.body, {});
    const bool wants_more = request_.on_body(hop_.response, piece);
    if (!done_) {
      return;
    }
    if (!wants_more) {
      hop_.response.body.clear();
      finish(std::move(hop_.response));
      return;
    }
  }
  if (!hop_.ended) {
    return;
  }
  if (hop_.failure) {
    finish(std::move(*hop_.failure));
  } else if (const std::optional<std::string> target = redirect_target()) {
    follow(*target);
  } else {
    finish(std::move(hop_.response));
  }
}

void Transfer::finish(HttpResult result) {
  const auto done = std::move(done_);
  abandon();
  done(std::move(result));
}

}  // namespace nexa::io::curl
