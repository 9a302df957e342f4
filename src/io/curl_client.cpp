#include "io/curl_client.h"

#include <algorithm>
#include <deque>
#include <stdexcept>

#include "io/curl/shard.h"
#include "io/curl/transfer.h"

namespace nexa::io {
namespace {

// The transfer is shared with its own callback under way, which may destroy this.
class Request final : public Activity {
 public:
  explicit Request(std::shared_ptr<curl::Transfer> transfer) : transfer_(std::move(transfer)) {}
  ~Request() override { transfer_->abandon(); }

 private:
  std::shared_ptr<curl::Transfer> transfer_;
};

std::optional<std::string> load_library() {
  try {
    curl::library();
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

class CurlClient final : public HttpClient {
 public:
  explicit CurlClient(EventLoop& loop) : loop_(loop) {}

  Pending send(HttpRequest request, std::function<void(HttpResult)> done) override {
    auto transfer = std::make_shared<curl::Transfer>(loop_, std::move(request), std::move(done));
    if (const std::optional<std::string> failure = load_library()) {
      transfer->refuse(HttpFailure::Cause::InvalidRequest, *failure);
    } else {
      transfer->start(shard_with_room());
    }
    return std::make_unique<Request>(std::move(transfer));
  }

 private:
  // The first that has room, since that is where idle connections are most likely to be.
  curl::Shard& shard_with_room() {
    const auto found = std::ranges::find_if(shards_, &curl::Shard::has_room);
    return found != shards_.end() ? *found : shards_.emplace_back(loop_);
  }

  EventLoop& loop_;
  std::deque<curl::Shard> shards_;
};

}  // namespace

std::unique_ptr<HttpClient> make_http_client(EventLoop& loop) {
  return std::make_unique<CurlClient>(loop);
}

}  // namespace nexa::io
