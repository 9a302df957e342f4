#include "data/databases.h"

#include <fmt/core.h>

#include "data/pool/database.h"
#include "io/post_box.h"

namespace nexa::data {
namespace {

constexpr std::size_t sqlite_readers = 4;
// For single statements, and as many again for transactions. A server takes 100 connections by default.
constexpr std::size_t postgres_connections = 8;
// Beyond this many, those that no run is using are closed.
constexpr std::size_t most_kept_open = 32;

}  // namespace

Databases::Databases(io::EventLoop& loop) : loop_{loop} {}

Databases::~Databases() {
  stored_.clear();
  in_memory_.clear();
  for (const std::weak_ptr<Pool>& weak : pools_) {
    if (const std::shared_ptr<Pool> pool = weak.lock()) pool->shut_down();
  }
}

std::shared_ptr<Database> Databases::shared(const Address& address) {
  const std::string key = (address.is_read_only ? "read " : "write ") + address.place;
  if (const auto found = stored_.find(key); found != stored_.end()) return found->second;
  if (stored_.size() >= most_kept_open) {
    std::erase_if(stored_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }

  Database::Pools pools;
  if (address.engine == Engine::Sqlite) {
    pools.reads = make_pool(address, sqlite_readers);
    pools.writes = pools.transactions = make_pool(address, 1);
  } else {
    pools.reads = pools.writes = make_pool(address, postgres_connections);
    pools.transactions = make_pool(address, postgres_connections);
  }
  return stored_[key] = std::make_shared<Database>(address, std::move(pools));
}

std::shared_ptr<Database> Databases::shared_memory(const std::string& key, std::string_view name) {
  std::shared_ptr<Database>& database = in_memory_[key];
  if (database) return database;
  if (warn_) {
    warn_(fmt::format(
        "`{}` is kept in this process's memory: no other process sees it, and it will not survive a restart",
        name));
  }
  return database = unshared({});
}

std::shared_ptr<Database> Databases::unshared(const Address& address) {
  const std::shared_ptr<Pool> pool = make_pool(address, 1);
  return std::make_shared<Database>(address, Database::Pools{pool, pool, pool});
}

std::shared_ptr<Pool> Databases::make_pool(const Address& address, std::size_t size) {
  if (!post_box_) post_box_ = std::make_unique<io::PostBox>(loop_);
  if (pools_.size() == pools_.capacity())
    std::erase_if(pools_, [](const auto& pool) { return pool.expired(); });
  auto pool = std::make_shared<Pool>(address, size, loop_, *post_box_);
  pools_.push_back(pool);
  return pool;
}

}  // namespace nexa::data
