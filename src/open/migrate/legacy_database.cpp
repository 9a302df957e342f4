#include "open/migrate/legacy_database.h"

#include <sqlite3.h>

#include <filesystem>
#include <memory>

#include "open/base/failure.h"
#include "support/unicode.h"

namespace nexa::open {
namespace {

constexpr int busy_patience_ms = 10'000;

// Even read-only, SQLite leaves a log and its index beside a file in WAL mode. With neither kind of log
// there, nobody is writing, and `immutable` avoids that.
std::string uri_for(const std::string& path) {
  std::error_code ignored;
  const std::string real = std::filesystem::weakly_canonical(path, ignored);
  const bool has_log =
      std::filesystem::exists(real + "-wal", ignored) || std::filesystem::exists(real + "-journal", ignored);
  std::string uri = "file://";
  for (const char byte : real)
    uri += byte == '%' || byte == '?' || byte == '#' ? fmt::format("%{:02x}", byte) : std::string{byte};
  return uri + (has_log ? "?mode=ro" : "?immutable=1");
}

std::string column_bytes(sqlite3_stmt* statement, int column) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement, column));
}

}  // namespace

void read_legacy_rows(const std::string& path, const std::function<void(const LegacyRow&)>& visit) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    fail("legacy_database_invalid", "there is no file {}", repair_utf8(path));
  sqlite3* opened = nullptr;
  int result =
      sqlite3_open_v2(uri_for(path).c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database{opened, sqlite3_close};
  const auto refuse = [&] {
    fail("legacy_database_invalid", "cannot read {}: {}", repair_utf8(path),
         repair_utf8(sqlite3_errmsg(opened)));
  };
  if (result != SQLITE_OK) refuse();
  sqlite3_busy_timeout(opened, busy_patience_ms);
  // A view could compute rows without end.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);

  sqlite3_stmt* prepared = nullptr;
  result = sqlite3_prepare_v2(opened, "SELECT run_id, revision, state FROM runs ORDER BY run_id", -1,
                              &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement{prepared, sqlite3_finalize};
  if (result == SQLITE_ERROR) {
    fail("legacy_schema_unsupported",
         "{} has no table `runs(run_id, revision, state)`, so it holds no 2.4 checkpoints",
         repair_utf8(path));
  }
  if (result != SQLITE_OK) refuse();

  while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
    LegacyRow row{.run_id = column_bytes(prepared, 0), .state = column_bytes(prepared, 2)};
    if (sqlite3_column_type(prepared, 1) == SQLITE_INTEGER) row.revision = sqlite3_column_int64(prepared, 1);
    visit(row);
  }
  if (result != SQLITE_DONE) refuse();
}

}  // namespace nexa::open
