#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "io/curl/library.h"
#include "io/event_loop.h"

namespace nexa::io::curl {

// One multi handle, with its pool of connections, driven by the event loop. libcurl's work for each request
// grows with the size of that pool, so a client spreads its transfers over several of these.
class Shard {
 public:
  using Finished = std::function<void(CURLcode)>;

  explicit Shard(EventLoop& loop);
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  ~Shard();

  bool has_room() const;

  // An easy handle to fill in and start. It may still have the options of its last transfer.
  CURL* borrow();
  // Sends what can be sent at once. `finished` must not call into the shard.
  void start(CURL* easy, Finished finished);
  // Aborts the transfer if it is under way.
  void give_back(CURL* easy);

  // For CURLOPT_OPENSOCKETFUNCTION.
  curl_socket_t open_socket(const curl_sockaddr& address);

 private:
  struct Socket {
    std::unique_ptr<Watch> watch;
    // We hear when a connection closes, so its watch can be kept between requests. That saves system calls.
    bool is_connection = false;
  };

  static int on_socket(CURL* easy, curl_socket_t socket, int what, void* self, void* socket_data);
  static int on_close(void* self, curl_socket_t socket);
  static int on_timer(CURLM* multi, long delay_ms, void* self);

  void drive(curl_socket_t socket, int events);
  void arm_timer();

  EventLoop& loop_;
  CURLM* multi_;
  std::unordered_map<curl_socket_t, Socket> sockets_;
  std::unordered_map<CURL*, Finished> borrowed_;
  std::vector<CURL*> idle_;

  // When libcurl wants to be called. The timer is moved only to make it earlier, which few requests do.
  std::optional<Duration> due_;
  Pending timer_;
  Duration timer_due_{};
};

}  // namespace nexa::io::curl
