#include "serve/connection.h"

#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "support/text.h"
#include "web/response.h"

namespace nexa::serve {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10U;
// At one turn of the loop.
constexpr std::uint64_t file_piece_bytes = std::uint64_t{1} << 20U;
constexpr std::size_t max_stream_backlog = std::size_t{16} << 20U;

bool has_body(int status) {
  return status != 204 && status != 304;
}

}  // namespace

HttpServer::Connection::Connection(HttpServer& server, Place place, io::Descriptor socket, std::string peer)
    : server_{server}, place_{place}, socket_{std::move(socket)}, peer_{std::move(peer)} {
  watch_ = server.loop_.watch(socket_.get(), {.read = true},
                              [this](io::Readiness ready) { ready.write ? write() : read(); });
  expect_request();
}

HttpServer::Connection::~Connection() {
  enter(State::Draining);
  server_.held_bytes_ -= held_bytes_;
}

io::Duration HttpServer::Connection::idle_time() const {
  const bool is_idle = state_ == State::Receiving || state_ == State::Draining;
  return is_idle ? server_.loop_.steady_time() - waiting_since_ : io::Duration{};
}

void HttpServer::Connection::enter(State state) {
  server_.sending_ -= state_ == State::Sending ? 1 : 0;
  server_.sending_ += state == State::Sending ? 1 : 0;
  state_ = state;
}

void HttpServer::Connection::limit_time() {
  deadline_ = server_.loop_.steady_time() + server_.limits_.transfer_time;
  if (!timer_) watch_deadline();
}

void HttpServer::Connection::watch_deadline() {
  timer_ = server_.loop_.after(deadline_.value() - server_.loop_.steady_time(), [this] {
    timer_.reset();
    if (deadline_) *deadline_ > server_.loop_.steady_time() ? watch_deadline() : time_out();
  });
}

void HttpServer::Connection::time_out() {
  if (state_ != State::Receiving || !reader_) return drop();
  reject(plain_response(408, "the request took too long to arrive"));
}

void HttpServer::Connection::expect_request() {
  enter(State::Receiving);
  ++exchange_;
  wants_body_ = true;
  waiting_since_ = server_.loop_.steady_time();
  server_.connections_.splice(server_.connections_.end(), server_.connections_, place_);
  limit_time();
}

// It reads on while a request is handled, to see the client leave.
void HttpServer::Connection::read() {
  std::array<char, read_bytes> buffer;
  const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
  if (count < 0 && errno == EAGAIN) return;
  if (count == 0) return end_input();
  const HttpLimits& limits = server_.limits_;
  const std::size_t most_bytes = limits.max_head_bytes + limits.max_body_bytes;
  if (count < 0 || input_.size() > most_bytes) return drop();
  if (state_ != State::Draining) input_.append(buffer.data(), count);
  parse();

  count_held_bytes();
  if (held_bytes_ <= limits.max_head_bytes || server_.held_bytes_ <= most_full_requests * most_bytes) return;
  if (state_ != State::Receiving) return drop();
  reject(plain_response(503, "too many large requests are arriving at once"));
  count_held_bytes();
}

void HttpServer::Connection::count_held_bytes() {
  const std::size_t held = input_.size() + (reader_ ? reader_->request().body.size() : 0);
  server_.held_bytes_ += held - std::exchange(held_bytes_, held);
}

// A client may close its half and wait for the response. A handler that cares is told that it has gone.
void HttpServer::Connection::end_input() {
  if (state_ == State::Receiving || state_ == State::Draining || handling_) return drop();
  is_input_open_ = false;
  limit_time();
  want(has_output() || state_ == State::Sending);
}

void HttpServer::Connection::parse() {
  if (state_ != State::Receiving || input_.empty()) return;
  if (!reader_) {
    reader_.emplace(server_.limits_);
    // The time for which a kept connection lay idle does not count against its next request.
    if (exchange_ > 1) limit_time();
  }
  is_parsing_ = true;
  std::string_view rest = input_;
  for (bool goes_on = true; goes_on && state_ == State::Receiving;) {
    switch (reader_.value().read(rest)) {
      case RequestReader::Step::NeedsMore: goes_on = false; break;
      case RequestReader::Step::HeadRead: check_head(); break;
      case RequestReader::Step::Done: handle(); break;
      case RequestReader::Step::Refused: reject(reader_.value().refusal()); break;
    }
  }
  input_.erase(0, input_.size() - rest.size());
  is_parsing_ = false;
}

void HttpServer::Connection::check_head() {
  const io::Headers& headers = reader_.value().request().headers;
  const std::string_view host = io::find_header(headers, "host").value_or("");
  const std::optional<std::string_view> origin = io::find_header(headers, "origin");
  const auto& admits = server_.limits_.admits;
  if (!(admits ? admits(host, origin) : server_.listener_.admits(host, origin))) {
    reject(plain_response(403, "the request's Host or Origin is not this server"));
  } else if (to_lower(io::find_header(headers, "expect").value_or("")) == "100-continue") {
    output_ += "HTTP/1.1 100 Continue\r\n\r\n";
    want(true);
  }
}

void HttpServer::Connection::handle() {
  enter(State::Handling);
  if (is_input_open_) deadline_.reset();
  RequestReader& reader = reader_.value();
  keeps_alive_ = reader.keeps_alive();
  takes_chunks_ = !reader.is_old_version();
  IncomingRequest request = std::move(reader.request());
  reader_.reset();
  request.peer = peer_;
  wants_body_ = request.method != "HEAD";
  handling_ = server_.handler_(request, Respond{weak_from_this(), exchange_});
}

void HttpServer::Connection::reject(const io::HttpResponse& response) {
  keeps_alive_ = false;
  enter(State::Handling);
  respond(response);
  reader_.reset();
}

void HttpServer::Connection::append_head(const io::HttpResponse& head, std::optional<std::uint64_t> size) {
  keeps_alive_ &= server_.watch_ != nullptr;
  wants_body_ &= has_body(head.status);
  const auto add = [this](std::string_view name, std::string_view value) {
    output_.append(name).append(": ").append(value).append("\r\n");
  };
  output_.append("HTTP/1.1 ").append(std::to_string(head.status)).append(" ");
  output_.append(web::reason_phrase(head.status)).append("\r\n");
  for (const auto& [name, value] : head.headers) add(name, value);
  if (!io::find_header(head.headers, "date")) add("Date", server_.date());
  if (size && has_body(head.status)) add("Content-Length", std::to_string(*size));
  if (!size && takes_chunks_) add("Transfer-Encoding", "chunked");
  if (!keeps_alive_) add("Connection", "close");
  output_ += "\r\n";
}

void HttpServer::Connection::respond(const io::HttpResponse& response) {
  if (state_ != State::Handling) return;
  append_head(response, response.body.size());
  if (wants_body_) output_ += response.body;
  send_rest();
}

void HttpServer::Connection::respond_with_file(const io::HttpResponse& head, io::Descriptor file,
                                               std::uint64_t size) {
  if (state_ != State::Handling) return;
  append_head(head, size);
  file_ = std::move(file);
  file_left_ = wants_body_ ? size : 0;
  send_rest();
}

void HttpServer::Connection::begin_stream(const io::HttpResponse& head) {
  if (state_ != State::Handling) return;
  enter(State::Streaming);
  append_head(head, std::nullopt);
  limit_time();
  want(true);
  if (!wants_body_) end_stream();
}

void HttpServer::Connection::stream(std::string_view bytes) {
  if (state_ != State::Streaming || bytes.empty()) return;
  if (output_.size() - written_ > max_stream_backlog) {
    ::shutdown(socket_.get(), SHUT_RDWR);  // The next write fails, and drops it.
    return;
  }
  if (output_.empty()) limit_time();
  output_ += takes_chunks_ ? fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes) : bytes;
  want(true);
}

void HttpServer::Connection::end_stream() {
  if (state_ != State::Streaming) return;
  if (wants_body_ && takes_chunks_) output_ += "0\r\n\r\n";
  send_rest();
}

// Whatever could call back, or end the connection, is left to a later turn.
void HttpServer::Connection::send_rest() {
  const bool is_sent = flush() && !has_output();
  if (is_sent && keeps_alive_ && is_input_open_ && !handling_ && !is_parsing_ && input_.empty())
    return expect_request();
  enter(State::Sending);
  limit_time();
  want(true);
}

bool HttpServer::Connection::flush() {
  if (!output_.empty()) {
    const ssize_t count = ::write(socket_.get(), output_.data() + written_, output_.size() - written_);
    if (count < 0) return errno == EAGAIN;
    written_ += count;
    limit_time();
    if (written_ < output_.size()) return true;
    output_.clear();
    written_ = 0;
    if (output_.capacity() > read_bytes) output_.shrink_to_fit();
  }
  if (file_left_ > 0) {
    const ssize_t count =
        ::sendfile(socket_.get(), file_.get(), nullptr, std::min(file_left_, file_piece_bytes));
    if (count <= 0) return count < 0 && errno == EAGAIN;
    file_left_ -= count;
    limit_time();
  }
  if (file_left_ == 0) file_ = {};
  return true;
}

void HttpServer::Connection::write() {
  if (!flush()) return drop();
  if (has_output()) return;
  want(false);
  if (state_ == State::Sending) return finish_exchange();
  if (state_ != State::Receiving && is_input_open_) deadline_.reset();
}

void HttpServer::Connection::finish_exchange() {
  handling_.reset();
  if (!is_input_open_ && (!keeps_alive_ || input_.empty())) return drop();
  if (keeps_alive_) {
    expect_request();
    parse();
  } else {
    enter(State::Draining);
    input_ = {};
    ::shutdown(socket_.get(), SHUT_WR);
  }
  count_held_bytes();
}

}  // namespace nexa::serve
