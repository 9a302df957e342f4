#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace nexa::io {
class EventLoop;
class PostBox;
}  // namespace nexa::io

namespace nexa::data {

class Database;
class Pool;
struct Address;

// The databases that a process has open. Its runs share their connections, and what is kept in memory.
// Until one is opened, it costs nothing.
class Databases {
 public:
  explicit Databases(io::EventLoop& loop);
  Databases(const Databases&) = delete;
  Databases& operator=(const Databases&) = delete;
  ~Databases();

  // For a process that outlives its runs. `warn` gets one sentence for each declared `:memory:` database or
  // store, when it is first used.
  void warn_of_memory(std::function<void(const std::string&)> warn) { warn_ = std::move(warn); }

  // Later runs find each declared `:memory:` database empty.
  void forget_memory() { in_memory_.clear(); }

  // The rest is for this layer.

  std::shared_ptr<Database> shared(const Address& address);
  std::shared_ptr<Database> shared_memory(const std::string& key, std::string_view name);
  // With one connection, which nobody else uses.
  std::shared_ptr<Database> unshared(const Address& address);

 private:
  std::shared_ptr<Pool> make_pool(const Address& address, std::size_t size);

  io::EventLoop& loop_;
  std::unique_ptr<io::PostBox> post_box_;
  std::function<void(const std::string&)> warn_;
  std::unordered_map<std::string, std::shared_ptr<Database>> stored_;
  std::unordered_map<std::string, std::shared_ptr<Database>> in_memory_;
  std::vector<std::weak_ptr<Pool>> pools_;
};

// An attachment, through which a run reaches them. Null where there are none.
struct Access {
  Databases* databases = nullptr;
};

}  // namespace nexa::data
