#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/engine/connection.h"
#include "value/objects.h"

namespace nexa::data {

// A statement, and all that its text tells. The database is not asked, so a replay finds the same.
struct Statement {
  enum class Kind : std::uint8_t {
    // It seems to only read. The engine has the last word.
    Query,
    Change,
    // It cannot run in a transaction, and does no harm if it runs twice: VACUUM.
    Upkeep,
    // It changes its connection, and nothing that is stored: SET, PRAGMA, ATTACH.
    Setting,
    Begin,
    Commit,
    Rollback,
    // It steers an open transaction: SAVEPOINT, SET LOCAL.
    Steering,
  };

  Kind kind = Kind::Query;
  // As the engine takes them.
  std::string sql;
  Bindings bindings;
  bool counts_rows = false;
  // It leaves something on its connection, which others must not come across.
  bool needs_own_connection = false;
  // Its one binding is the path of a file that it attaches or writes.
  bool opens_file = false;
  // It gives what an earlier statement left on the connection, as `lastval()` does.
  bool needs_transaction = false;
  // A table of the runtime's that it names, or empty.
  std::string runtime_table;
};

// `parameters` is a list. Raises a DatabaseError, and for a model's statement also a PermissionError.
Statement read_statement(std::string_view sql, const Value& parameters, Engine engine, bool is_models);

}  // namespace nexa::data
