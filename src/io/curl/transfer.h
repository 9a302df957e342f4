#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/curl/headers.h"
#include "io/curl/shard.h"
#include "io/curl/url.h"
#include "io/http.h"

namespace nexa::io::curl {

// One request, through all of its redirects. libcurl may not be entered from its own callbacks, so these only
// take notes, and the caller's callbacks run on a later turn of the loop.
class Transfer : public std::enable_shared_from_this<Transfer> {
 public:
  Transfer(EventLoop& loop, HttpRequest request, std::function<void(HttpResult)> done);

  void start(Shard& shard);
  // Ends it, on a later turn, without sending anything.
  void refuse(HttpFailure::Cause cause, std::string message);
  // No callback is called after this.
  void abandon();

 private:
  static curl_socket_t on_connect(void* self, curlsocktype purpose, curl_sockaddr* address);
  static int on_send(void* self, char* peer_address, char* own_address, int peer_port, int own_port);
  static std::size_t on_head_line(char* bytes, std::size_t size, std::size_t count, void* self);
  static std::size_t on_body(char* bytes, std::size_t size, std::size_t count, void* self);

  void send();
  void set_callbacks();
  void set_method();
  void set_route();
  void release_handle();

  bool may_reach(const std::string& host);
  bool is_streaming() const;
  std::optional<std::string> redirect_target() const;
  void follow(const std::string& target);

  // The first reason is kept: libcurl's own is then only that we aborted.
  void note_failure(HttpFailure::Cause cause, std::string message);
  void note_end(CURLcode code);
  void report_soon();
  void report();
  void finish(HttpResult result);

  EventLoop& loop_;
  HttpRequest request_;
  // Empty once it has been called, or the transfer is abandoned.
  std::function<void(HttpResult)> done_;
  Duration started_;
  Shard* shard_ = nullptr;
  std::optional<Url> url_;
  int redirects_ = 0;
  bool maybe_sent_ = false;
  Pending next_report_;

  // What belongs to the present URL alone.
  struct Hop {
    HeaderList headers;
    bool sent = false;
    bool ended = false;
    std::size_t head_bytes = 0;
    std::size_t body_bytes = 0;
    // When streaming, its body is what the caller has yet to get.
    HttpResponse response;
    std::optional<HttpFailure> failure;
  };
  Hop hop_;
  CURL* easy_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
};

}  // namespace nexa::io::curl
