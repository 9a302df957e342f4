#include <array>

#include "data/builtins.h"
#include "data/handles.h"
#include "data/statement_operation.h"
#include "data/transaction.h"
#include "stdlib/outside.h"

namespace nexa::data {
namespace {

using Kind = Statement::Kind;
using Manner = WritePlan::Manner;

constexpr std::string_view count_schema = R"({"type": "integer"})";
constexpr std::string_view rows_schema = R"({"type": "array", "items": {"type": "object"}})";

// One call of `query`, `query_one` or `execute`.
class StatementCall {
 public:
  StatementCall(run::Task& task, std::shared_ptr<Session> session, std::string_view name, const Value& sql,
                const Value& parameters)
      : task_{task},
        session_{std::move(session)},
        name_{name},
        is_query_{name != "db.execute"},
        is_models_{stdlib::is_model_call(task)},
        statement_{read_statement(sql.text(), parameters, session_->engine(), is_models_)},
        arguments_{make_map({{"db", session_->label()}, {"sql", sql}, {"params", parameters}})} {
    if (is_models_) arguments_.own_map().set("by_model", true);
  }

  // Gives the result as the journal has it.
  vm::Routine<Value> run() {
    if (is_models_ && is_query_ && statement_.kind != Kind::Query) {
      raise(kinds::permission, "a model's query must be read-only");
    }
    const Kind kind = statement_.kind;
    if (kind == Kind::Begin || kind == Kind::Commit || kind == Kind::Rollback) return control_transaction();
    return session_->transaction() ? run_in_transaction() : run_alone();
  }

 private:
  vm::Routine<Value> control_transaction() {
    if (statement_.kind == Kind::Begin) {
      std::string sql = session_->engine() == Engine::Postgres ? statement_.sql : "";
      co_await begin(task_, session_, std::move(sql));
    } else if (statement_.kind == Kind::Commit) {
      co_await commit(task_, *session_);
    } else {
      session_->roll_back(task_);
    }
    co_return is_query_ ? make_list() : Value{0};
  }

  vm::Routine<Value> run_in_transaction() {
    if (statement_.kind == Kind::Setting || statement_.kind == Kind::Upkeep) {
      raise(kinds::database, "this statement cannot run inside a transaction");
    }
    if (statement_.kind != Kind::Query) spare_runtime_tables();
    if (statement_.needs_own_connection && session_->shares_connections())
      session_->transaction()->soil_connection();
    SharedOperation operation = statement_operation(
        name_, std::move(statement_), {.is_read_only = is_models_ && is_query_, .is_models = is_models_});
    return take_step(task_, *session_, {name_, arguments_, std::move(operation)}, !is_query_);
  }

  vm::Routine<Value> run_alone() {
    if (statement_.kind == Kind::Steering)
      raise(kinds::database, "this statement can run only inside a transaction");
    if (statement_.needs_transaction) {
      raise(kinds::database,
            "connections are shared, so this would mislead outside a transaction; use RETURNING");
    }
    if (statement_.needs_own_connection) session_->keep_own_connection();

    if (statement_.kind == Kind::Setting && !session_->is_memory()) {
      Call call = make_call(false);
      Value result = co_await apply_setting(task_, *session_, std::move(call));
      co_return result;
    }
    if (statement_.kind == Kind::Query && is_query_) {
      Call call = make_call(true);
      Value result = co_await read(task_, *session_, std::move(call));
      if (!result.is_null()) co_return result;
      co_await session_->wait_for_turn(task_);
    }

    spare_runtime_tables();
    Call call = make_call(false);
    WritePlan plan{.manner = manner(), .result_schema = is_query_ ? rows_schema : count_schema};
    Value result = co_await write(task_, *session_, std::move(call), std::move(plan));
    session_->note_rowid(task_, result);
    co_return result;
  }

  Call make_call(bool is_read_only) {
    Conditions conditions{
        .is_read_only = is_read_only, .is_models = is_models_, .last_rowid = session_->last_rowid(task_)};
    if (statement_.opens_file) {
      conditions.guard.emplace(task_);
      // A commit in two files is not atomic, so a mark in one says nothing of the other.
      if (statement_.kind == Kind::Setting) session_->cannot_mark = true;
    }
    return {name_, arguments_, statement_operation(name_, statement_, std::move(conditions))};
  }

  Manner manner() const {
    if (statement_.kind == Kind::Upkeep && !statement_.opens_file) return Manner::Repeatable;
    return statement_.kind == Kind::Upkeep || statement_.kind == Kind::Setting ? Manner::Bare
                                                                               : Manner::Atomic;
  }

  void spare_runtime_tables() const {
    if (statement_.runtime_table.empty()) return;
    raise(kinds::permission, "`{}` belongs to the runtime, and a program may only read it",
          statement_.runtime_table);
  }

  run::Task& task_;
  std::shared_ptr<Session> session_;
  std::string_view name_;
  bool is_query_;
  bool is_models_;
  Statement statement_;
  Value arguments_;
};

vm::Routine<Value> run_statement(vm::Fiber& fiber, vm::Arguments arguments, std::string_view name) {
  run::Task& task = run::Task::of(fiber);
  const Value parameters = to_container(arguments[2], Tag::List, "params");
  std::shared_ptr<Session> session = co_await session_of(task, HandleKind::Db, arguments[0]);
  StatementCall call{task, std::move(session), name, arguments[1], parameters};
  co_return co_await call.run();
}

vm::Routine<Value> query(vm::Fiber& fiber, vm::Arguments arguments) {
  const Value result = co_await run_statement(fiber, arguments, "db.query");
  co_return present_rows(result);
}

vm::Routine<Value> query_one(vm::Fiber& fiber, vm::Arguments arguments) {
  const Value result = co_await run_statement(fiber, arguments, "db.query_one");
  const Value rows = present_rows(result);
  co_return rows.items().empty() ? Value{} : rows.items().front();
}

vm::Routine<Value> execute(vm::Fiber& fiber, vm::Arguments arguments) {
  const Value result = co_await run_statement(fiber, arguments, "db.execute");
  co_return present_count(result);
}

vm::Routine<Value> connect(vm::Fiber& fiber, vm::Arguments arguments) {
  return open_handle(run::Task::of(fiber), HandleKind::Db, arguments[0]);
}

vm::Routine<Value> begin_call(vm::Fiber& fiber, vm::Arguments arguments) {
  run::Task& task = run::Task::of(fiber);
  const std::shared_ptr<Session> session = co_await session_of(task, HandleKind::Db, arguments[0]);
  const vm::Routine<> beginning = begin(task, session, {});
  co_await beginning;
  co_return arguments[0];
}

vm::Routine<Value> commit_call(vm::Fiber& fiber, vm::Arguments arguments) {
  run::Task& task = run::Task::of(fiber);
  const std::shared_ptr<Session> session = co_await session_of(task, HandleKind::Db, arguments[0]);
  co_await commit(task, *session);
  co_return true;
}

vm::Routine<Value> rollback_call(vm::Fiber& fiber, vm::Arguments arguments) {
  run::Task& task = run::Task::of(fiber);
  const std::shared_ptr<Session> session = co_await session_of(task, HandleKind::Db, arguments[0]);
  session->roll_back(task);
  co_return true;
}

constexpr std::string_view statement_parameters = "db, sql: str, params: list|tuple|str|null = []";

// These three have a declaration in each namespace, since each gives a model its own name for them.
constexpr vm::Builtin query_as(std::string_view name, std::string_view tool = {}) {
  return {
      {name, statement_parameters,
       "Gives the rows of one SQL statement as maps. `db` may be a declared name; `params` fill each `?`.",
       EffectClass::Read, tool},
      query};
}

constexpr vm::Builtin query_one_as(std::string_view name, std::string_view tool = {}) {
  return {{name, statement_parameters,
           "Gives the first row of one SQL statement, or null. `db` may be a declared name; `params` fill "
           "each `?`.",
           EffectClass::Read, tool},
          query_one};
}

constexpr vm::Builtin execute_as(std::string_view name, std::string_view tool = {}) {
  return {
      {.name = name,
       .parameters = statement_parameters,
       .help =
           "Runs one SQL statement, and counts the rows changed. `db` may be a declared name; `params` fill "
           "each `?`.",
       .effect = EffectClass::Write,
       .aliases = tool,
       .result_schema = count_schema,
       .leaves_evidence = true},
      execute};
}

constexpr std::array builtins{
    query_as("query"),
    query_as("std.db.sqlite.query", "std.db.sqlite.std_db_sqlite_query"),
    query_as("std.db.postgres.query", "std.db.postgres.std_db_postgres_query"),
    query_one_as("query_one"),
    query_one_as("std.db.sqlite.query_one", "std.db.sqlite.std_db_sqlite_query_one"),
    query_one_as("std.db.postgres.query_one", "std.db.postgres.std_db_postgres_query_one"),
    execute_as("execute"),
    execute_as("std.db.sqlite.execute", "std.db.sqlite.std_db_sqlite_execute"),
    execute_as("std.db.postgres.execute", "std.db.postgres.std_db_postgres_execute"),
    vm::Builtin{{"connect", "url: str", "Opens `postgres://...`, a SQLite file or `:memory:`.",
                 EffectClass::Read, "std.db.sqlite.connect std.db.postgres.connect"},
                connect},
    vm::Builtin{{"begin", "db", "Begins a transaction that belongs to this task, and gives `db`.",
                 EffectClass::Read, "std.db.sqlite.begin std.db.postgres.begin"},
                begin_call},
    vm::Builtin{{.name = "commit",
                 .parameters = "db",
                 .help = "Commits this task's transaction.",
                 .effect = EffectClass::Write,
                 .aliases = "std.db.sqlite.commit std.db.postgres.commit",
                 .leaves_evidence = true},
                commit_call},
    vm::Builtin{{"rollback", "db", "Undoes this task's transaction.", EffectClass::Observation,
                 "std.db.sqlite.rollback std.db.postgres.rollback"},
                rollback_call},
    vm::Builtin{
        {"std.db.sqlite.close", "db", "Rolls back any transaction, and makes later use of the handle fail.",
         EffectClass::Pure, "std.db.postgres.close"},
        close_handle}};

}  // namespace

vm::Builtins db_builtins() {
  return builtins;
}

}  // namespace nexa::data
