#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "journal/records.h"
#include "journal/sqlite/bodies.h"
#include "journal/sqlite/format.h"
#include "journal/sqlite/key_index.h"

namespace nexa::journal::sqlite {

// The store's records. Each call belongs inside a transaction.
class RecordTable {
 public:
  RecordTable(Database& database, Totals& totals) : totals_(totals), keys_(database), bodies_(database) {}

  std::optional<Record> find(std::string_view key);
  std::vector<Record> list(const RecordRange& range);
  std::size_t count(std::string_view prefix);

  void apply(const RecordEdits& edits);
  void erase_those_of(std::string_view run_id);
  void erase_expired(std::int64_t before_us);

 private:
  Record read(std::string_view key, std::int64_t number);
  void put(const Record& record);
  void erase(std::string_view key);

  Totals& totals_;
  KeyIndex keys_;
  Bodies bodies_;
};

}  // namespace nexa::journal::sqlite
