// The only file that includes Beast, which is slow to compile. Beast parses, and our own loop moves the
// bytes.
#include "serve/http_server.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cerrno>

#include "support/text.h"

namespace nexa::serve {
namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;

constexpr std::size_t read_bytes = std::size_t{64} * 1024;
// Beast throws at a field of 64 KiB.
constexpr std::uint32_t max_head_bytes = 32 * 1024;
// While no more connections can be taken.
constexpr io::Duration accept_pause = 100ms;

using Parser = http::request_parser<http::string_body>;

std::string head_of(const io::HttpResponse& response, bool keeps_alive) {
  const std::string reason{http::obsolete_reason(http::int_to_status(response.status))};
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  if (response.status != 204) head += fmt::format("Content-Length: {}\r\n", response.body.size());
  return head + (keeps_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

IncomingRequest take_request(Parser& parser) {
  http::request<http::string_body> parsed = parser.release();
  IncomingRequest request{.method = std::string{parsed.method_string()},
                          .target = std::string{parsed.target()},
                          .body = std::move(parsed.body())};
  for (const auto& field : parsed)
    request.headers.emplace_back(std::string{field.name_string()}, std::string{field.value()});
  return request;
}

int status_for(const boost::system::error_code& failure) {
  if (failure == http::error::body_limit) return 413;
  return failure == http::error::header_limit ? 431 : 400;
}

}  // namespace

class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Place = std::list<std::shared_ptr<Connection>>::iterator;

  Connection(HttpServer& server, Place place, io::Descriptor socket)
      : server_{server}, place_{place}, socket_{std::move(socket)} {
    watch_ = server.loop_.watch(socket_.get(), {.read = true},
                                [this](io::Readiness ready) { ready.write ? write() : read(); });
    expect_request();
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { enter(State::Draining); }

 private:
  enum class State : std::uint8_t {
    Receiving,
    Handling,
    Sending,
    // Closing a socket that has unread input would make the client lose our last response.
    Draining,
  };

  void enter(State state) {
    server_.sending_ -= state_ == State::Sending ? 1 : 0;
    server_.sending_ += state == State::Sending ? 1 : 0;
    state_ = state;
  }

  void drop() { server_.connections_.erase(place_); }

  void limit_time() {
    deadline_ = server_.loop_.after(server_.limits_.transfer_time, [this] { drop(); });
  }

  void expect_request() {
    enter(State::Receiving);
    parser_.emplace();
    parser_->header_limit(max_head_bytes);
    parser_->body_limit(server_.limits_.max_body_bytes);
    limit_time();
  }

  // It reads on while a request is handled, to see the client leave.
  void read() {
    std::array<char, read_bytes> buffer;
    const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) return;
    if (count <= 0 || input_.size() > server_.limits_.max_body_bytes) return drop();
    if (state_ != State::Draining) input_.append(buffer.data(), count);
    parse();
  }

  void parse() {
    std::size_t taken = 0;
    boost::system::error_code failure;
    while (state_ == State::Receiving && taken < input_.size() && !failure) {
      const bool had_head = parser_->is_header_done();
      taken += parser_->put(boost::asio::const_buffer{input_.data() + taken, input_.size() - taken}, failure);
      if (failure && failure != http::error::need_more) {
        reject(status_for(failure), failure.message());
      } else if (!had_head && parser_->is_header_done()) {
        check_head();
      }
      if (state_ == State::Receiving && parser_->is_done()) handle();
    }
    input_.erase(0, taken);
  }

  void check_head() {
    const auto& head = parser_->get();
    const bool has_origin = head.count(http::field::origin) > 0;
    const std::string origin{head[http::field::origin]};
    if (!server_.listener_.admits(std::string{head[http::field::host]},
                                  has_origin ? std::optional<std::string_view>{origin} : std::nullopt)) {
      reject(403, "the request's Host or Origin is not this server");
    } else if (to_lower(std::string{head[http::field::expect]}) == "100-continue") {
      send("HTTP/1.1 100 Continue\r\n\r\n");
    }
  }

  void handle() {
    enter(State::Handling);
    deadline_.reset();
    keeps_alive_ = parser_->keep_alive() && parser_->get().version() >= 11;
    const IncomingRequest request = take_request(*parser_);
    wants_body_ = request.method != "HEAD";
    handling_ = server_.handler_(request, [weak = weak_from_this()](const io::HttpResponse& response) {
      if (const auto connection = weak.lock()) connection->respond(response);
    });
  }

  void reject(int status, std::string_view reason) {
    keeps_alive_ = false;
    respond(plain_response(status, reason));
  }

  void respond(const io::HttpResponse& response) {
    enter(State::Sending);
    limit_time();
    send(head_of(response, keeps_alive_));
    if (wants_body_) send(response.body);
  }

  // On a later turn, so that whoever responds never sees the connection end.
  void send(std::string_view bytes) {
    output_ += bytes;
    watch_->want({.read = true, .write = true});
  }

  void write() {
    const ssize_t count = ::write(socket_.get(), output_.data() + written_, output_.size() - written_);
    if (count < 0 && errno == EAGAIN) return;
    if (count < 0) return drop();
    written_ += count;
    if (written_ < output_.size()) return;
    output_ = {};
    written_ = 0;
    watch_->want({.read = true});
    if (state_ == State::Sending) finish_exchange();
  }

  void finish_exchange() {
    handling_.reset();
    if (keeps_alive_) {
      expect_request();
      parse();
    } else {
      enter(State::Draining);
      ::shutdown(socket_.get(), SHUT_WR);
    }
  }

  HttpServer& server_;
  Place place_;
  io::Descriptor socket_;
  std::unique_ptr<io::Watch> watch_;
  io::Pending deadline_;
  State state_ = State::Receiving;

  // What the parser has not taken yet.
  std::string input_;
  std::optional<Parser> parser_;
  bool keeps_alive_ = false;
  bool wants_body_ = true;
  io::Pending handling_;
  std::string output_;
  // How much of `output_` has been sent.
  std::size_t written_ = 0;
};

HttpServer::HttpServer(io::EventLoop& loop, Listener listener, HttpLimits limits, Handler handler)
    : loop_{loop},
      listener_{std::move(listener)},
      limits_{limits},
      handler_{std::move(handler)},
      watch_{loop.watch(listener_.descriptor(), {.read = true}, [this](io::Readiness) { accept(); })} {}

HttpServer::~HttpServer() = default;

void HttpServer::accept() {
  while (connections_.size() < limits_.max_connections) {
    io::Descriptor socket = listener_.accept();
    if (!socket && errno == EAGAIN) return;
    if (!socket) break;
    const auto place = connections_.emplace(connections_.end());
    *place = std::make_shared<Connection>(*this, place, std::move(socket));
  }
  watch_->want({});
  pause_ = loop_.after(accept_pause, [this] { watch_->want({.read = true}); });
}

io::HttpResponse plain_response(int status, std::string_view text) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"}},
          .body = fmt::format("{}\n", text)};
}

}  // namespace nexa::serve
