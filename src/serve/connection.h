#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "serve/http_server.h"
#include "serve/request_reader.h"

namespace nexa::serve {

// One client of an HttpServer, whose requests it takes one at a time.
class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Place = std::list<std::shared_ptr<Connection>>::iterator;

  Connection(HttpServer& server, Place place, io::Descriptor socket, std::string peer);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  std::uint64_t exchange() const { return exchange_; }
  // For how long it has held its place without giving us a request to work on.
  io::Duration idle_time() const;

  void respond(const io::HttpResponse& response);
  void respond_with_file(const io::HttpResponse& head, io::Descriptor file, std::uint64_t size);
  void begin_stream(const io::HttpResponse& head);
  void stream(std::string_view bytes);
  void end_stream();

 private:
  enum class State : std::uint8_t {
    Receiving,
    Handling,
    Streaming,
    Sending,
    // Closing a socket that has unread input would make the client lose our last response.
    Draining,
  };

  void enter(State state);
  void drop() { server_.connections_.erase(place_); }
  void limit_time();
  void watch_deadline();
  void time_out();

  void expect_request();
  void read();
  void end_input();
  void count_held_bytes();
  void parse();
  void check_head();
  void handle();
  void reject(const io::HttpResponse& response);

  // Without a size, the body is streamed.
  void append_head(const io::HttpResponse& head, std::optional<std::uint64_t> size);
  void send_rest();
  // False if the client has gone.
  bool flush();
  bool has_output() const { return !output_.empty() || file_left_ > 0; }
  void write();
  void finish_exchange();
  void want(bool write) { watch_->want({.read = is_input_open_, .write = write}); }

  HttpServer& server_;
  Place place_;
  io::Descriptor socket_;
  std::string peer_;
  std::unique_ptr<io::Watch> watch_;
  State state_ = State::Receiving;
  // Counts the requests, so that a late answer to one cannot go to the next.
  std::uint64_t exchange_ = 0;

  // It only ever moves later, so the timer is not set again for each request.
  std::optional<io::Duration> deadline_;
  io::Pending timer_;
  io::Duration waiting_since_{};

  // What the reader has not taken yet.
  std::string input_;
  std::size_t held_bytes_ = 0;
  bool is_input_open_ = true;
  bool is_parsing_ = false;
  // Set from a request's first byte until it is handled.
  std::optional<RequestReader> reader_;
  bool keeps_alive_ = false;
  bool wants_body_ = true;
  bool takes_chunks_ = true;
  io::Pending handling_;

  std::string output_;
  // How much of `output_` has been sent.
  std::size_t written_ = 0;
  // Follows `output_`.
  io::Descriptor file_;
  std::uint64_t file_left_ = 0;
};

}  // namespace nexa::serve
