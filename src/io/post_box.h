#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "io/event_loop.h"
#include "io/files.h"

namespace nexa::io {

// A descriptor that any thread can make readable.
class Bell {
 public:
  // Throws std::system_error.
  Bell();

  int descriptor() const { return descriptor_.get(); }
  void ring() const;
  void silence() const;

 private:
  Descriptor descriptor_;
};

// Hands items from any thread to one that waits for a descriptor.
template <class Item>
class Queue {
 public:
  // Readable while there are items.
  int descriptor() const { return bell_.descriptor(); }

  void put(Item item) {
    const std::scoped_lock lock{mutex_};
    items_.push_back(std::move(item));
    if (items_.size() == 1) bell_.ring();
  }

  // All that there are, oldest first.
  std::vector<Item> take() {
    const std::scoped_lock lock{mutex_};
    bell_.silence();
    return std::exchange(items_, {});
  }

 private:
  Bell bell_;
  std::mutex mutex_;
  std::vector<Item> items_;
};

// The one way for another thread to reach a loop.
class PostBox {
 public:
  explicit PostBox(EventLoop& loop);

  // From any thread. Callbacks run on the loop's thread, in order. They must not capture a Value.
  void post(Callback callback) { callbacks_.put(std::move(callback)); }

 private:
  Queue<Callback> callbacks_;
  std::unique_ptr<Watch> watch_;
};

}  // namespace nexa::io
