#include "journal/sqlite/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <chrono>
#include <system_error>
#include <thread>

#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

// Transactions take microseconds. SQLite's own handler backs off to 100 ms, which starves a waiter.
int wait_while_busy(void* /*context*/, int attempts) {
  constexpr std::chrono::microseconds pause{250};
  constexpr std::chrono::seconds patience{30};
  std::this_thread::sleep_for(pause);
  return static_cast<int>(attempts * pause < patience);
}

}  // namespace

Query::Query(const Database& database, sqlite3_stmt* statement)
    : database_(database), statement_(statement, sqlite3_reset) {}

void Query::bind(std::string_view blob) {
  // A null pointer would bind NULL.
  const char* bytes = blob.empty() ? "" : blob.data();
  database_.check(sqlite3_bind_blob64(statement_.get(), ++bound_, bytes, blob.size(), SQLITE_STATIC));
}

void Query::bind(std::int64_t integer) {
  database_.check(sqlite3_bind_int64(statement_.get(), ++bound_, integer));
}

void Query::bind(const std::optional<std::int64_t>& integer) {
  if (integer) {
    bind(*integer);
  } else {
    database_.check(sqlite3_bind_null(statement_.get(), ++bound_));
  }
}

bool Query::next() {
  const int result = sqlite3_step(statement_.get());
  database_.check(result);
  return result == SQLITE_ROW;
}

std::int64_t Query::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<std::int64_t> Query::optional_integer(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return integer(column);
}

std::string_view Query::blob(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(std::string path) : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int result =
      sqlite3_open_v2(path_.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(result);
  sqlite3_busy_handler(connection, wait_while_busy, nullptr);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) {
    sqlite3_finalize(statement);
  }
}

void Database::run_script(const char* sql) {
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Database::checkpoint_on_close(bool enabled) {
  check(sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, static_cast<int>(!enabled),
                          nullptr));
}

void Database::check(int result_code) const {
  if (result_code == SQLITE_OK || result_code == SQLITE_ROW || result_code == SQLITE_DONE) {
    return;
  }
  std::string reason = sqlite3_errmsg(connection_.get());
  // Our statements are fixed and keep every constraint, so these too mean that the file has changed.
  if (result_code == SQLITE_CORRUPT || result_code == SQLITE_ERROR || result_code == SQLITE_CONSTRAINT) {
    throw_damaged(fmt::format("part of the database ({})", reason));
  }
  if (result_code == SQLITE_NOTADB) {
    throw StoreFailure(fmt::format("{} is damaged, or is not a store: {}", path_, reason));
  }
  const int error_number = sqlite3_system_errno(connection_.get());
  if (error_number != 0 && (result_code == SQLITE_IOERR || result_code == SQLITE_CANTOPEN)) {
    reason += fmt::format(" ({})", std::generic_category().message(error_number));
  }
  throw StoreFailure(fmt::format("cannot use the store {}: {}", path_, reason));
}

void Database::throw_damaged(std::string_view what) const {
  throw StoreFailure(fmt::format(
      "the store {} is damaged: {} is missing or corrupt. Restore it from a backup, or move it away to "
      "start a new store that knows nothing of earlier runs",
      path_, what));
}

Decoder Database::unseal(std::string_view sealed, std::uint64_t seed, std::string_view what) const {
  const std::optional<Decoder> decoder = Decoder::unseal(sealed, seed);
  if (!decoder) {
    throw_damaged(what);
  }
  return *decoder;
}

sqlite3_stmt* Database::prepared(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    check(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  }
  return statement;
}

int Database::changed_rows() const {
  return sqlite3_changes(connection_.get());
}

}  // namespace nexa::journal::sqlite
