#include "io/postgres.h"

#include <utility>

#include "data/engine/cells.h"
#include "data/engine/connection.h"
#include "support/overloaded.h"
#include "support/text.h"
#include "value/floats.h"

namespace nexa::data {
namespace {

namespace pg = io::postgres;
using Cause = Failure::Cause;

class PostgresRow final : public Row {
 public:
  explicit PostgresRow(const pg::Result& result) : result_{result} {}

  int size() const override { return result_.columns(); }
  std::string_view name(int column) const override { return result_.column_name(column); }
  std::string_view text(int column) const override { return result_.value(0, column).value_or(""); }

  void append_json(std::string& json, int column) const override {
    if (const std::optional<std::string_view> text = result_.value(0, column)) {
      append_postgres_value(json, *text, result_.column_type(column));
    } else {
      json += "null";
    }
  }

 private:
  const pg::Result& result_;
};

// Each has the type that it would have as a literal. That of text is left to the server, so that it can
// stand for a date or for JSON.
pg::Parameter to_parameter(const Binding& binding) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return pg::Parameter{}; },
          [](bool flag) { return pg::Parameter{flag ? "t" : "f", pg::oid::boolean}; },
          [](std::int64_t integer) {
            return pg::Parameter{std::to_string(integer),
                                 std::in_range<std::int32_t>(integer) ? pg::oid::int4 : pg::oid::int8};
          },
          [](double number) {
            std::string text;
            floats::append_text(text, number);
            return pg::Parameter{std::move(text), pg::oid::numeric};
          },
          [](const std::string& text) { return pg::Parameter{text}; },
          [](const BigInteger& integer) { return pg::Parameter{integer.digits, pg::oid::numeric}; },
      },
      binding);
}

Cause cause_of(const pg::Error& error) {
  if (error.fate() == pg::Fate::Unknown) return Cause::Lost;
  if (error.fate() == pg::Fate::NotSent) return Cause::Unavailable;
  const std::string& state = error.sqlstate();
  if (state == "42P01") return Cause::MissingTable;
  if (state == "42501" || state == "3F000") return Cause::Denied;
  if (state == "25006") return Cause::NotReadOnly;
  if (state == "25001" || state == "2D000") return Cause::NeedsNoTransaction;
  return state == "23505" ? Cause::Duplicate : Cause::Other;
}

template <class Call>
auto translating_errors(const Call& call) {
  try {
    return call();
  } catch (const pg::Error& error) {
    throw Failure{error.what(), cause_of(error)};
  }
}

class Postgres final : public Connection {
 public:
  Postgres(const Address& address, Interruption& limits) : Connection{limits}, server_{address.place} {
    server_.give_up_when([&limits] { return limits.is_due(); });
    // A result is recorded only once it is on the disk. The guards read a string as the standard has it.
    script(
        "SET standard_conforming_strings = on; SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'");
  }

  Engine engine() const override { return Engine::Postgres; }
  bool is_usable() override { return server_.is_open(); }

  std::int64_t run(const std::string& sql, const Bindings& bindings, const RowReader& read) override {
    std::vector<pg::Parameter> parameters;
    parameters.reserve(bindings.size());
    for (const Binding& binding : bindings) parameters.push_back(to_parameter(binding));

    bool wants_rows = read != nullptr;
    const pg::Result result = translating_errors([&] {
      return server_.execute_by_row(
          sql, parameters, [&](const pg::Result& row) { wants_rows = wants_rows && read(PostgresRow{row}); });
    });
    const std::string_view verb = cut(result.command_tag(), " ").first;
    const bool changes_rows = verb == "INSERT" || verb == "UPDATE" || verb == "DELETE" || verb == "MERGE";
    return changes_rows ? result.affected_rows() : 0;
  }

  void run_read_only(const std::string& sql, const Bindings& bindings, const RowReader& read) override {
    if (is_in_transaction()) {
      // After a failure, the caller goes back to a savepoint of its own.
      script("SAVEPOINT nexa_read; SET LOCAL transaction_read_only = on");
      run(sql, bindings, read);
      script("ROLLBACK TO nexa_read; RELEASE nexa_read");
      return;
    }
    try {
      script("BEGIN READ ONLY");
      run(sql, bindings, read);
      script("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

  // A process that is frozen in the middle of a write must not hold its locks for good.
  void begin(Purpose purpose) override {
    std::string sql = purpose == Purpose::OwnTables ? "BEGIN ISOLATION LEVEL READ COMMITTED" : "BEGIN";
    if (purpose != Purpose::Transaction) sql += "; SET LOCAL idle_in_transaction_session_timeout = '10s'";
    script(sql);
  }

  bool is_in_transaction() const override {
    return server_.transaction_status() == pg::TransactionStatus::Open;
  }

  void roll_back() noexcept override {
    if (server_.transaction_status() == pg::TransactionStatus::None) return;
    try {
      server_.execute_script("ROLLBACK");
    } catch (...) {
      server_.hang_up();
    }
  }

  void lock(const std::string& name) override {
    // The first number spells `nexa`.
    run("SELECT pg_advisory_xact_lock(1852143713, hashtext($1))", {name}, {});
  }

 private:
  void script(const std::string& sql) {
    translating_errors([&] { return server_.execute_script(sql); });
  }

  pg::Connection server_;
};

}  // namespace

std::unique_ptr<Connection> open_postgres(const Address& address, Interruption& interruption) {
  return translating_errors([&] { return std::make_unique<Postgres>(address, interruption); });
}

}  // namespace nexa::data
