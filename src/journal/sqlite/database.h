#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "journal/sqlite/encoding.h"

struct sqlite3;
struct sqlite3_stmt;

namespace nexa::journal::sqlite {

class Database;

// One use of a prepared statement.
class Query {
 public:
  Query(const Database& database, sqlite3_stmt* statement);
  Query(Query&&) = default;

  // The bytes are not copied.
  void bind(std::string_view blob);
  void bind(std::int64_t integer);
  void bind(const std::optional<std::int64_t>& integer);

  // False after the last row.
  bool next();
  std::int64_t integer(int column) const;
  std::optional<std::int64_t> optional_integer(int column) const;
  // Valid until the next row.
  std::string_view blob(int column) const;

 private:
  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

// A connection to an existing file. Every failure is a StoreFailure that names the file.
class Database {
 public:
  explicit Database(std::string path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // `sql` is a literal, whose statement is prepared once. The arguments must outlive the query.
  template <class... Arguments>
  Query query(const char* sql, const Arguments&... arguments) {
    Query query(*this, prepared(sql));
    (query.bind(arguments), ...);
    return query;
  }

  // Counts the rows that were changed.
  template <class... Arguments>
  int run(const char* sql, const Arguments&... arguments) {
    query(sql, arguments...).next();
    return changed_rows();
  }

  void run_script(const char* sql);
  // Does nothing outside a transaction.
  void roll_back() noexcept;
  // Whether the last connection to close moves the write-ahead log into the file, and deletes the log.
  void checkpoint_on_close(bool enabled);

  void check(int result_code) const;
  // `what` completes "the store is damaged: ... is missing or corrupt".
  [[noreturn]] void throw_damaged(std::string_view what) const;
  Decoder unseal(std::string_view sealed, std::uint64_t seed, std::string_view what) const;

 private:
  sqlite3_stmt* prepared(const char* sql);
  int changed_rows() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace nexa::journal::sqlite
