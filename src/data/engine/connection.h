#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/error_kinds.h"

// What SQLite and PostgreSQL have in common. All of it blocks, and none of it touches a Value.
namespace nexa::data {

enum class Engine : std::uint8_t { Sqlite, Postgres };

inline constexpr std::chrono::seconds busy_timeout{5};

struct Address {
  Engine engine = Engine::Sqlite;
  // A URL, or a file's path. Empty for a database in memory.
  std::string place;
  bool is_read_only = false;

  bool is_memory() const { return place.empty(); }
};

class Failure : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    Other,
    MissingTable,
    Denied,
    NotReadOnly,
    NeedsNoTransaction,
    Duplicate,
    // Nothing was done, and it may work a moment later.
    Unavailable,
    // The connection or the disk failed halfway. If it was committing, it may have committed.
    Lost,
  };

  explicit Failure(const std::string& message, Cause why = Cause::Other)
      : runtime_error{message}, cause{why} {}
  Failure(const ErrorKind& error_kind, const std::string& message)
      : runtime_error{message}, kind{&error_kind} {}

  Cause cause = Cause::Other;
  const ErrorKind* kind = &kinds::database;
};

// Says when a statement should be given up.
struct Interruption {
  using Clock = std::chrono::steady_clock;

  // Null, or set once nobody waits for the result.
  std::shared_ptr<const std::atomic<bool>> is_abandoned;
  Clock::time_point deadline = Clock::time_point::max();
  // The only member that another thread sets.
  std::atomic<Clock::time_point> closing_time = Clock::time_point::max();

  bool is_due() const {
    return (is_abandoned && *is_abandoned) || Clock::now() >= std::min(deadline, closing_time.load());
  }
};

struct BigInteger {
  std::string digits;
};
using Binding = std::variant<std::monostate, bool, std::int64_t, double, std::string, BigInteger>;
using Bindings = std::vector<Binding>;

class Row {
 public:
  virtual ~Row() = default;

  virtual int size() const = 0;
  virtual std::string_view name(int column) const = 0;
  // Empty for NULL.
  virtual std::string_view text(int column) const = 0;
  // In the format of value/portable.h.
  virtual void append_json(std::string& json, int column) const = 0;
};
// Gives false if it wants no more. The statement still does all that it would have done.
using RowReader = std::function<bool(const Row&)>;

// Its calls throw Failure.
class Connection {
 public:
  explicit Connection(Interruption& limits) : interruption{limits} {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  virtual Engine engine() const = 0;
  // False if another should be opened in its place.
  virtual bool is_usable() = 0;

  // One statement, in which `$1` is the first binding. Gives the number of rows that it changed.
  virtual std::int64_t run(const std::string& sql, const Bindings& bindings = {},
                           const RowReader& read = {}) = 0;
  // The same, but the engine refuses a statement that would change anything.
  virtual void run_read_only(const std::string& sql, const Bindings& bindings, const RowReader& read) = 0;

  enum class Purpose : std::uint8_t {
    // For as long as the program likes.
    Transaction,
    // For one statement of the program's.
    Statement,
    // For our own tables. After `lock`, it sees all that the lock's last holder did.
    OwnTables,
  };
  virtual void begin(Purpose purpose) = 0;
  // Whether one is open, and could still be committed.
  virtual bool is_in_transaction() const = 0;
  // Whether committing now would break a deferred constraint, as far as the engine can tell beforehand.
  virtual bool has_deferred_violation() const { return false; }
  // Does nothing outside a transaction.
  virtual void roll_back() noexcept = 0;
  // Keeps others from taking the lock of that name until the transaction ends.
  virtual void lock(const std::string& /*name*/) {}

  // What SQLite's `last_insert_rowid()` gives.
  virtual std::int64_t last_rowid() const { return 0; }
  virtual void set_last_rowid(std::int64_t /*rowid*/) {}

  Interruption& interruption;
  bool has_effects_table = false;
};

std::unique_ptr<Connection> open_sqlite(const Address& address, Interruption& interruption);
std::unique_ptr<Connection> open_postgres(const Address& address, Interruption& interruption);

}  // namespace nexa::data
