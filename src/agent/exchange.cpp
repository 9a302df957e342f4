#include "agent/exchange.h"

#include "providers/failures.h"

namespace nexa::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_response_bytes = std::size_t{200} << 20;
constexpr auto max_silence = 5min;
// After a stream's last event. Waiting for its end keeps the connection for the next request.
constexpr auto max_lingering = 1s;

class Exchange final : public io::Activity {
 public:
  Exchange(const run::World& world, providers::Provider& provider, const providers::Request& request,
           io::Duration timeout, providers::TextSink on_text, std::function<void(providers::Answer)> done)
      : world_{world},
        provider_{provider},
        request_{request},
        timeout_{timeout},
        on_text_{std::move(on_text)},
        done_{std::move(done)} {
    send();
  }

 private:
  void send() {
    auto [http_request, reader] = provider_.prepare(request_, on_text_);
    reader_ = std::move(reader);
    http_request.timeout = timeout_;
    http_request.max_body_bytes = max_response_bytes;
    if (request_.stream) http_request.on_body = std::bind_front(&Exchange::receive, this);
    transfer_ =
        world_.http.send(std::move(http_request), [this](const io::HttpResult& result) { end(result); });
  }

  bool receive(const io::HttpResponse& head, std::string_view bytes) {
    last_heard_ = world_.loop.steady_time();
    if (!timer_) watch_silence();
    const bool was_complete = reader_->is_complete();
    try {
      if (!reader_->feed(head, bytes)) return false;
    } catch (const Raised& raised) {
      unreadable_ = raised.error;
      return false;
    }
    if (on_text_) world_.console.flush();
    if (!was_complete && reader_->is_complete()) {
      timer_ = world_.loop.after(max_lingering, [this] { end(io::HttpResponse{.status = 200}); });
    }
    return true;
  }

  // One timer serves many chunks.
  void watch_silence() {
    const io::Duration left = last_heard_ + max_silence - world_.loop.steady_time();
    if (left > io::Duration::zero()) {
      timer_ = world_.loop.after(left, [this] { watch_silence(); });
      return;
    }
    end(io::HttpFailure{.cause = io::HttpFailure::Cause::Timeout,
                        .message = fmt::format("the stream was silent for {} minutes", max_silence.count())});
  }

  providers::Answer read(const io::HttpResult& result) {
    const auto* failure = std::get_if<io::HttpFailure>(&result);
    if (failure != nullptr && !reader_->is_complete()) return providers::failure_of_transport(*failure);
    try {
      if (!unreadable_.is_null()) raise(unreadable_);
      if (failure != nullptr) return reader_->finish({.status = 200}, world_.loop.wall_time());
      return reader_->finish(std::get<io::HttpResponse>(result), world_.loop.wall_time());
    } catch (const Raised& raised) {
      return providers::Failure{.message = "the reply cannot be read: " + raised.error.as_error().message};
    }
  }

  void end(const io::HttpResult& result) {
    providers::Answer answer = read(result);
    timer_.reset();
    transfer_.reset();
    if (std::holds_alternative<providers::Adapted>(answer)) {
      send();
      return;
    }
    // It may destroy this exchange.
    const auto done = std::move(done_);
    done(std::move(answer));
  }

  const run::World& world_;
  providers::Provider& provider_;
  const providers::Request& request_;
  io::Duration timeout_;
  providers::TextSink on_text_;
  std::function<void(providers::Answer)> done_;

  std::unique_ptr<providers::ReplyReader> reader_;
  // Null, or the error that reading the stream raised.
  Value unreadable_;
  io::Duration last_heard_{};
  io::Pending timer_;
  io::Pending transfer_;
};

}  // namespace

io::Pending start_exchange(const run::World& world, providers::Provider& provider,
                           const providers::Request& request, io::Duration timeout,
                           providers::TextSink on_text, std::function<void(providers::Answer)> done) {
  return std::make_unique<Exchange>(world, provider, request, timeout, std::move(on_text), std::move(done));
}

}  // namespace nexa::agent
