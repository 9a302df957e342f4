#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/pool/marks.h"
#include "data/pool/pool.h"

namespace nexa::data {

// One database as this process uses it, for any number of runs. Only the loop's thread calls it.
class Database {
 public:
  struct Pools {
    // Any of these may be the same.
    std::shared_ptr<Pool> reads;
    std::shared_ptr<Pool> writes;
    std::shared_ptr<Pool> transactions;
  };
  using Work = std::function<Reply(Link&)>;
  using Done = std::function<void(const Reply&)>;

  Database(Address address, Pools pools);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { delete_spent_marks(); }

  const Address& address() const { return address_; }
  const Pools& pools() const { return pools_; }
  // Tells a database in memory from one that had the same name in another process.
  const std::string& identity() const { return identity_; }

  // On SQLite, the writes that come while one is being synced share the next transaction and its sync.
  void write(Write write, Done done);
  // The journal has this attempt's result on its disk.
  void forget(std::string mark);

  // Whether a write of this process has found `_nexa_effects` here.
  bool had_effects_table = false;
  // For one in memory: how many writes it has had from each run that may yet be replayed, by the run's key.
  std::unordered_map<std::string, std::size_t> writes_by_run;

 private:
  struct Batch {
    std::vector<Write> writes;
    std::vector<Done> callbacks;
    bool has_left = false;
  };

  void delete_spent_marks();

  Address address_;
  Pools pools_;
  std::string identity_;
  // The newest, which may still be waiting for its worker.
  std::weak_ptr<Batch> batch_;
  std::vector<std::string> spent_marks_;
};

// The failure of whoever gets no loan.
inline constexpr std::string_view locked_out =
    "database is locked: other transactions have held it for 5 seconds";

// Neither calls back once the work has been abandoned. The loan lasts as long as the work.
void run_on(Pool::Loan loan, Database::Work work, Database::Done done, const Abandonment& abandonment = {});
void run_on(Pool& pool, Database::Work work, Database::Done done, Abandonment abandonment = {});

}  // namespace nexa::data
