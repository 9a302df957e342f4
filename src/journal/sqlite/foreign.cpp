#include "journal/sqlite/foreign.h"

#include <sqlite3.h>
#include <unistd.h>

#include <memory>

namespace nexa::journal::sqlite {

bool is_foreign_database(const std::string& path) {
  // A store that has its mark is left for the store to judge, damaged or not.
  if (::access(path.c_str(), F_OK) != 0 || ::access((path + "-mark").c_str(), F_OK) == 0) return false;

  sqlite3* opened = nullptr;
  sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database{opened, sqlite3_close};
  const auto stop_at_row = [](void*, int, char**, char**) { return 1; };
  const int code = sqlite3_exec(database.get(),
                                "SELECT 1 FROM sqlite_schema WHERE NOT EXISTS "
                                "(SELECT 1 FROM sqlite_schema WHERE name = 'nexa_store')",
                                stop_at_row, nullptr, nullptr);
  return code == SQLITE_ABORT || code == SQLITE_NOTADB;
}

}  // namespace nexa::journal::sqlite
