#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/loop.h"
#include "journal/sqlite/database.h"
#include "journal/sqlite/format.h"
#include "journal/sqlite/group_sync.h"
#include "journal/sqlite/high_water_mark.h"
#include "journal/sqlite/locks.h"

namespace nexa::journal::sqlite {

// The store's files: making and checking them, transactions on them, and getting them onto the disk.
class StoreFile {
 public:
  // `folders` are synced along with the first commit that is. May throw io::FileError.
  StoreFile(std::string path, std::vector<std::string> folders, io::Loop& loop);
  ~StoreFile();

  Database& database() { return *database_; }
  Locks& locks() { return locks_; }
  // Current inside a transaction.
  Totals& totals() { return totals_; }

  // Each runs `body` as one transaction, which an exception undoes.
  template <class Body>
  auto read(const Body& body) {
    const Transaction transaction(*this, "BEGIN");
    return body();
  }
  template <class Body>
  auto read_with_writers_held_off(const Body& body) {
    const Transaction transaction(*this, begin_writing);
    return body();
  }
  template <class Body>
  void write(const Body& body) {
    throw_if_failed(sync_->failure());
    const Transaction transaction(*this, begin_writing);
    body();
    commit();
  }

  // Each puts all that has been committed on the disk.
  [[nodiscard]] io::Pending sync(GroupSync::Done done);
  void sync_now();

 private:
  static constexpr const char* begin_writing = "BEGIN IMMEDIATE";

  class Transaction {
   public:
    Transaction(StoreFile& file, const char* begin);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction() { database_.roll_back(); }

   private:
    Database& database_;
  };

  static void throw_if_failed(const GroupSync::Failure& failure);

  void open();
  bool has_tables();
  void create_tables(bool file_is_empty);
  void use_write_ahead_log();
  void load_totals();
  void commit();
  [[noreturn]] void throw_behind_mark() const;

  std::string path_;
  Locks locks_;
  HighWaterMark mark_;
  std::optional<Database> database_;
  std::optional<GroupSync> sync_;
  Totals totals_;
  // The furthest that the store is known to have come.
  std::optional<Level> reached_;
};

}  // namespace nexa::journal::sqlite
