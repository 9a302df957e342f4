#include <sqlite3.h>

#include <filesystem>

#include "requests.h"
#include "support/unicode.h"

// Python's own `sqlite3` must not open a store: if it has a copy of SQLite of its own, closing the file there
// would drop this one's locks.
namespace nexa::native {
namespace {

constexpr int busy_timeout_ms = 10'000;

class ReadOnlyFile {
 public:
  explicit ReadOnlyFile(const std::string& path) : path_{path} {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
    database_.reset(opened);
    expect(code == SQLITE_OK);
    sqlite3_busy_timeout(opened, busy_timeout_ms);
  }

  // Each row is a list of texts. `parameter` is null or a string.
  std::vector<Value> query(const char* sql, const Value& parameter) const {
    sqlite3_stmt* prepared = nullptr;
    expect(sqlite3_prepare_v2(database_.get(), sql, -1, &prepared, nullptr) == SQLITE_OK);
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement{prepared, sqlite3_finalize};
    if (parameter.is(Tag::String))
      sqlite3_bind_text64(prepared, 1, parameter.text().data(), parameter.text().size(), nullptr,
                          SQLITE_UTF8);

    std::vector<Value> rows;
    int code = SQLITE_OK;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
      Value& row = rows.emplace_back(make_list());
      for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, column));
        row.own_items().emplace_back(repair_utf8(text == nullptr ? "" : text));
      }
    }
    expect(code == SQLITE_DONE);
    return rows;
  }

  bool has_table(std::string_view pattern) const {
    return !query("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name GLOB ?1", pattern).empty();
  }

 private:
  void expect(bool holds) const {
    if (!holds)
      throw journal::StoreFailure{fmt::format("cannot read {}: {}", path_, sqlite3_errmsg(database_.get()))};
  }

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace

Value read_reference_file(const std::string& path, const Value& run_id) {
  if (!std::filesystem::exists(path)) return make_map({{"has_journal", false}, {"rows", make_list()}});
  const ReadOnlyFile file{path};
  const char* sql = run_id.is_null() ? "SELECT run_id, revision, state FROM runs"
                                     : "SELECT run_id, revision, state FROM runs WHERE run_id = ?1";
  return make_map({{"has_journal", file.has_table("nexa_*")},
                   {"rows", file.has_table("runs") ? make_list(file.query(sql, run_id)) : make_list()}});
}

}  // namespace nexa::native
