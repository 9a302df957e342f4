#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "data/file_guard.h"
#include "data/pool/operation.h"
#include "data/sql/statement.h"

// A program's statement as an operation. Journals hold its result:
//
//   db.execute               the count, or {"changes": COUNT, "rowid": N} after an insert on SQLite
//   db.query, db.query_one   {"columns": [...], "rows": [[...], ...], "rowid"?: N}, or null if it was tried
//   as a
//                            read and turned out not to be one
namespace nexa::data {

struct Conditions {
  // The engine is to refuse any change.
  bool is_read_only = false;
  bool is_models = false;
  // What `last_insert_rowid()` should give. Nothing in a transaction, whose connection keeps it.
  std::optional<std::int64_t> last_rowid;
  // For a statement that opens a file.
  std::optional<FileGuard> guard;
};

// `name` is the effect's.
SharedOperation statement_operation(std::string_view name, Statement statement, Conditions conditions);
// For a step of a transaction, from what the journal holds of it.
SharedOperation step_operation(std::string_view name, const Value& arguments, Engine engine);

// What the program gets of those results.
Value present_count(const Value& result);
Value present_rows(const Value& result);

}  // namespace nexa::data
