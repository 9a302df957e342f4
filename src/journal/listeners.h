#pragma once

#include <memory>
#include <vector>

#include "io/loop.h"

namespace nexa::journal {

// Callbacks that each last as long as their activity.
class Listeners {
 public:
  [[nodiscard]] io::Pending add(io::Callback callback) {
    auto listener = std::make_unique<Listener>();
    listener->callback = std::make_shared<io::Callback>(std::move(callback));
    forget_ended();
    callbacks_.push_back(listener->callback);
    return listener;
  }

  bool is_empty() {
    forget_ended();
    return callbacks_.empty();
  }

  void call() const {
    // A copy, since a callback may add another.
    for (const auto& listener : std::vector(callbacks_)) {
      if (const auto callback = listener.lock()) (*callback)();
    }
  }

 private:
  struct Listener final : io::Activity {
    std::shared_ptr<io::Callback> callback;
  };

  void forget_ended() {
    std::erase_if(callbacks_, [](const auto& callback) { return callback.expired(); });
  }

  std::vector<std::weak_ptr<io::Callback>> callbacks_;
};

}  // namespace nexa::journal
