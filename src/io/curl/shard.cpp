#include "io/curl/shard.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "support/invariant.h"

namespace nexa::io::curl {
namespace {

constexpr std::size_t max_transfers = 250;

CURL* make_easy_handle() {
  CURL* easy = library().easy_init();
  invariant(easy != nullptr, "there is memory for a request");
  const auto set = library().easy_setopt;
  set(easy, CURLOPT_NOSIGNAL, 1L);
  // One failure of a multiplexed connection would take many requests with it.
  set(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
  // Each request in flight has one of each, and the defaults make up a third of its memory.
  set(easy, CURLOPT_BUFFERSIZE, 8192L);
  set(easy, CURLOPT_UPLOAD_BUFFERSIZE, 16384L);
  set(easy, CURLOPT_USERAGENT, "nexa");
  set(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  // A model may think for minutes, and routers forget connections that are silent for so long.
  set(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  // With a folder of certificates set, libcurl reads the whole bundle again for each connection.
  set(easy, CURLOPT_CAPATH, nullptr);
  if (const char* bundle = std::getenv("SSL_CERT_FILE"); bundle != nullptr && *bundle != '\0') {
    set(easy, CURLOPT_CAINFO, bundle);
  }
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  // Otherwise aborting a request blocks until its name lookup has ended.
  set(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
  return easy;
}

}  // namespace

Shard::Shard(EventLoop& loop) : loop_(loop), multi_(library().multi_init()) {
  invariant(multi_ != nullptr, "there is memory for a connection pool");
  const auto set = library().multi_setopt;
  set(multi_, CURLMOPT_SOCKETFUNCTION, &on_socket);
  set(multi_, CURLMOPT_SOCKETDATA, this);
  set(multi_, CURLMOPT_TIMERFUNCTION, &on_timer);
  set(multi_, CURLMOPT_TIMERDATA, this);
  set(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(2 * max_transfers));
}

Shard::~Shard() {
  invariant(borrowed_.empty(), "an HTTP client outlives its requests");
  for (CURL* easy : idle_) {
    library().easy_cleanup(easy);
  }
  library().multi_cleanup(multi_);
}

bool Shard::has_room() const {
  return borrowed_.size() < max_transfers;
}

CURL* Shard::borrow() {
  if (idle_.empty()) {
    idle_.push_back(make_easy_handle());
    library().easy_setopt(idle_.back(), CURLOPT_CLOSESOCKETFUNCTION, &on_close);
    library().easy_setopt(idle_.back(), CURLOPT_CLOSESOCKETDATA, this);
  }
  CURL* easy = idle_.back();
  idle_.pop_back();
  borrowed_.emplace(easy, nullptr);
  return easy;
}

void Shard::start(CURL* easy, Finished finished) {
  if (library().multi_add_handle(multi_, easy) != CURLM_OK) {
    finished(CURLE_FAILED_INIT);
    return;
  }
  borrowed_.at(easy) = std::move(finished);
  drive(CURL_SOCKET_TIMEOUT, 0);
}

void Shard::give_back(CURL* easy) {
  library().multi_remove_handle(multi_, easy);
  borrowed_.erase(easy);
  idle_.push_back(easy);
  arm_timer();
}

curl_socket_t Shard::open_socket(const curl_sockaddr& address) {
  const curl_socket_t socket = ::socket(address.family, address.socktype | SOCK_CLOEXEC, address.protocol);
  if (socket != CURL_SOCKET_BAD) {
    sockets_[socket].is_connection = true;
  }
  return socket;
}

int Shard::on_socket(CURL* /*easy*/, curl_socket_t socket, int what, void* self, void* /*socket_data*/) {
  Shard& shard = *static_cast<Shard*>(self);
  Socket& known = shard.sockets_[socket];
  const Readiness wanted{.read = what == CURL_POLL_IN || what == CURL_POLL_INOUT,
                         .write = what == CURL_POLL_OUT || what == CURL_POLL_INOUT};
  if (what == CURL_POLL_REMOVE && !known.is_connection) {
    shard.sockets_.erase(socket);
  } else if (known.watch) {
    known.watch->want(wanted);
  } else {
    known.watch = shard.loop_.watch(socket, wanted, [&shard, socket](Readiness ready) {
      shard.drive(socket, ready.read ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
    });
  }
  return 0;
}

int Shard::on_close(void* self, curl_socket_t socket) {
  static_cast<Shard*>(self)->sockets_.erase(socket);
  return ::close(socket);
}

int Shard::on_timer(CURLM* /*multi*/, long delay_ms, void* self) {
  Shard& shard = *static_cast<Shard*>(self);
  shard.due_.reset();
  if (delay_ms >= 0) {
    shard.due_ = shard.loop_.steady_time() + std::chrono::milliseconds(delay_ms);
  }
  return 0;
}

void Shard::drive(curl_socket_t socket, int events) {
  // After such a call, libcurl names its next time anew if it has one.
  if (socket == CURL_SOCKET_TIMEOUT) {
    due_.reset();
  }
  int count = 0;
  library().multi_socket_action(multi_, socket, events, &count);
  while (const CURLMsg* message = library().multi_info_read(multi_, &count)) {
    if (message->msg == CURLMSG_DONE) {
      borrowed_.at(message->easy_handle)(message->data.result);
    }
  }
  arm_timer();
}

void Shard::arm_timer() {
  if (!due_ || (timer_ && timer_due_ <= *due_)) {
    return;
  }
  timer_due_ = *due_;
  timer_ = loop_.after(timer_due_ - loop_.steady_time(), [this] {
    timer_.reset();
    if (due_ && *due_ <= loop_.steady_time()) {
      drive(CURL_SOCKET_TIMEOUT, 0);
    } else {
      arm_timer();
    }
  });
}

}  // namespace nexa::io::curl
