#include "data/statement_operation.h"

#include "data/engine/cells.h"
#include "data/results.h"
#include "run/payload.h"
#include "value/json.h"

namespace nexa::data {
namespace {

using Clock = Interruption::Clock;

constexpr std::chrono::seconds models_time_limit{30};

class StatementRunner {
 public:
  StatementRunner(std::string_view name, Statement statement, Conditions conditions)
      : gives_rows_{name != "db.execute"},
        gives_one_row_{name == "db.query_one"},
        statement_{std::move(statement)},
        conditions_{std::move(conditions)} {}

  std::string operator()(Connection& connection) const {
    Clock::time_point& deadline = connection.interruption.deadline;
    if (conditions_.is_models) deadline = Clock::now() + models_time_limit;
    const auto lift_limit = [&] { return std::exchange(deadline, Clock::time_point::max()); };
    try {
      std::string result = run(connection);
      lift_limit();
      return result;
    } catch (const Failure& failure) {
      if (lift_limit() <= Clock::now()) throw Failure{"a model's statement may take 30 seconds"};
      if (!conditions_.is_read_only || failure.cause != Failure::Cause::NotReadOnly) throw;
      if (conditions_.is_models) throw Failure{kinds::permission, "a model's query must be read-only"};
      return "null";
    } catch (...) {
      lift_limit();
      throw;
    }
  }

 private:
  std::string run(Connection& connection) const {
    std::string columns;
    RowList rows;
    RowReader read;
    if (gives_rows_) {
      read = [&](const Row& row) {
        for (int column = 0; rows.is_empty() && column < row.size(); ++column) {
          if (column > 0) columns += ',';
          append_text(columns, row.name(column));
        }
        rows.add(row);
        return !gives_one_row_;
      };
    }

    if (conditions_.last_rowid) connection.set_last_rowid(*conditions_.last_rowid);
    std::int64_t changes = 0;
    if (conditions_.is_read_only) {
      connection.run_read_only(statement_.sql, statement_.bindings, read);
    } else if (statement_.opens_file) {
      connection.run(statement_.sql, {guarded_path()}, read);
    } else {
      changes = connection.run(statement_.sql, statement_.bindings, read);
    }
    if (!statement_.counts_rows) changes = 0;

    const bool has_inserted = changes > 0 && conditions_.last_rowid &&
                              connection.engine() == Engine::Sqlite &&
                              connection.last_rowid() != *conditions_.last_rowid;
    const std::string rowid = has_inserted ? fmt::format(R"(,"rowid":{})", connection.last_rowid()) : "";
    if (gives_rows_)
      return fmt::format(R"({{"columns":[{}],"rows":{}{}}})", columns, std::move(rows).finish(), rowid);
    return has_inserted ? fmt::format(R"({{"changes":{}{}}})", changes, rowid) : std::to_string(changes);
  }

  std::string guarded_path() const {
    const auto& path = std::get<std::string>(statement_.bindings.front());
    if (path.empty() || path == ":memory:") return path;
    FileGuard::Finding file = conditions_.guard.value().examine(path);
    if (!file.write_refusal.empty()) throw Failure{kinds::permission, file.write_refusal};
    return std::move(file.path);
  }

  bool gives_rows_;
  bool gives_one_row_;
  Statement statement_;
  Conditions conditions_;
};

Value decode(const Value& cell) {
  if (!cell.is(Tag::String)) return cell;
  const std::size_t start = cell.text().find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || (cell.text()[start] != '{' && cell.text()[start] != '['))
    return cell;
  return try_parse_json(cell.text()).value_or(cell);
}

}  // namespace

SharedOperation statement_operation(std::string_view name, Statement statement, Conditions conditions) {
  const bool is_steering = statement.kind == Statement::Kind::Steering;
  return share({.run = StatementRunner{name, std::move(statement), std::move(conditions)},
                .is_steering = is_steering});
}

SharedOperation step_operation(std::string_view name, const Value& arguments, Engine engine) {
  const bool is_models = run::has_flag(arguments, "by_model");
  return statement_operation(
      name, read_statement(member_text(arguments, "sql"), member(arguments, "params"), engine, is_models),
      {.is_read_only = is_models && name != "db.execute", .is_models = is_models});
}

Value present_count(const Value& result) {
  return result.is(Tag::Map) ? member(result, "changes") : result;
}

Value present_rows(const Value& result) {
  if (result.is(Tag::List)) return result;  // An operator's word.
  const Value columns = member(result, "columns");
  const Value cells = member(result, "rows");
  std::vector<Value> rows;
  rows.reserve(cells.items().size());
  for (const Value& values : cells.items()) {
    Map& row = rows.emplace_back(make_map()).own_map();
    row.reserve(columns.items().size());
    for (std::size_t column = 0; column < columns.items().size(); ++column) {
      row.set(columns.items()[column], decode(values.items()[column]));
    }
  }
  return make_list(std::move(rows));
}

}  // namespace nexa::data
