#include "data/pool/marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "support/text.h"

namespace nexa::data {
namespace {

using Cause = Failure::Cause;
using Kind = Reply::Kind;
using Purpose = Connection::Purpose;

// Long enough for a server to restart.
constexpr std::chrono::seconds probe_patience{60};
constexpr std::chrono::milliseconds probe_interval{100};

// Rolls back whatever has not been committed by the time it ends.
class Attempt {
 public:
  Attempt(Connection& connection, Purpose purpose) : connection_{connection} { connection.begin(purpose); }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() { connection_.roll_back(); }

 private:
  Connection& connection_;
};

// PostgreSQL's `IF NOT EXISTS` fails if two connections get there at once.
void create_table(Connection& connection, void (*create)(Connection&)) {
  const Attempt attempt{connection, Purpose::OwnTables};
  connection.lock("tables");
  create(connection);
  connection.run("COMMIT");
}

void create_effects_table(Connection& connection) {
  connection.run(
      fmt::format("CREATE TABLE IF NOT EXISTS _nexa_effects "
                  "(key TEXT PRIMARY KEY, result TEXT, probes INTEGER NOT NULL DEFAULT 0){}",
                  connection.engine() == Engine::Sqlite ? " WITHOUT ROWID" : ""));
}

bool is_refusal(const Failure& failure) {
  return failure.cause == Cause::Denied || failure.cause == Cause::NotReadOnly ||
         failure.cause == Cause::MissingTable;
}

// It looks first, since a role may be allowed to use the table and not to create one.
bool find_effects_table(Connection& connection, bool may_create = true) {
  if (connection.has_effects_table) return true;
  try {
    try {
      connection.run("SELECT 1 FROM _nexa_effects WHERE 1 = 0");
    } catch (const Failure& failure) {
      if (failure.cause != Cause::MissingTable || !may_create) throw;
      create_table(connection, create_effects_table);
    }
    connection.has_effects_table = true;
  } catch (const Failure& failure) {
    if (!is_refusal(failure)) throw;
  }
  return connection.has_effects_table;
}

std::string run_under_savepoint(Connection& connection, const std::function<std::string(Connection&)>& run) {
  connection.run("SAVEPOINT nexa_call");
  try {
    std::string result = run(connection);
    connection.run("RELEASE nexa_call");
    return result;
  } catch (const Failure&) {
    // This fails too if the whole transaction is lost.
    const Reply undone = reply_of([&] {
      connection.run("ROLLBACK TO nexa_call");
      connection.run("RELEASE nexa_call");
      return Reply{};
    });
    if (undone.kind != Kind::Done) connection.roll_back();
    throw;
  }
}

void insert_mark(Connection& connection, const std::string& mark, const std::string& result) {
  connection.run("INSERT INTO _nexa_effects (key, result) VALUES ($1, $2)", {mark, result});
}

// Call it while handling the failure of `insert_mark`.
Reply reply_to_unmarked(Connection& connection, const Failure& failure) {
  if (failure.cause == Cause::Duplicate) return {Kind::Missed};  // A probe got there first.
  if (!is_refusal(failure)) throw;
  connection.has_effects_table = false;
  return {Kind::CannotMark};
}

Reply run_to_commit(const std::function<std::string()>& run) {
  try {
    return {Kind::Done, run()};
  } catch (const Failure& failure) {
    if (failure.cause != Cause::Lost) throw;
    return {Kind::Unclear, failure.what()};
  }
}

Reply commit(Connection& connection, std::string result) {
  return run_to_commit([&] {
    connection.run("COMMIT");
    return std::move(result);
  });
}

// Inside a transaction, which is fit to commit only after Done.
Reply apply(Connection& connection, const Write& write) {
  Reply reply{Kind::Done, write.operation->run(connection)};
  try {
    if (!write.mark.empty()) insert_mark(connection, write.mark, reply.text);
  } catch (const Failure& failure) {
    return reply_to_unmarked(connection, failure);
  }
  return reply;
}

Reply write_alone(Connection& connection, const Write& write) {
  const Operation& operation = *write.operation;
  if (write.is_bare) return run_to_commit([&] { return operation.run(connection); });
  if (!write.mark.empty() && !find_effects_table(connection)) return {Kind::CannotMark};

  for (bool may_create = operation.create_table != nullptr;; may_create = false) {
    try {
      const Attempt attempt{connection,
                            operation.create_table != nullptr ? Purpose::OwnTables : Purpose::Statement};
      Reply reply = apply(connection, write);
      return reply.kind == Kind::Done ? commit(connection, std::move(reply.text)) : reply;
    } catch (const Failure& failure) {
      if (failure.cause == Cause::NeedsNoTransaction) return {Kind::NeedsNoTransaction};
      if (failure.cause != Cause::MissingTable || !may_create) throw;
    }
    create_table(connection, operation.create_table);
  }
}

// Gives nothing, and has done nothing, unless it can speak for them all.
std::vector<Reply> write_together(Connection& connection, std::span<const Write> writes) {
  if (std::ranges::any_of(writes, &Write::is_bare) || !find_effects_table(connection)) return {};
  const Attempt attempt{connection, Purpose::Statement};
  std::vector<Reply> replies;
  for (const Write& write : writes) {
    replies.push_back(reply_of([&] { return apply(connection, write); }));
    if (replies.back().kind != Kind::Done || connection.has_deferred_violation()) return {};
  }
  const Reply ending = commit(connection, {});
  if (ending.kind != Kind::Done) std::ranges::fill(replies, ending);
  return replies;
}

// The update makes the commit sync the log, where a killed process may have left the row unsynced.
Reply look_for_mark(Connection& connection, const std::string& mark, bool had_table) {
  connection.has_effects_table = false;
  if (!find_effects_table(connection, !had_table)) return {Kind::Unclear, "`_nexa_effects` is missing"};
  const Attempt attempt{connection, Purpose::OwnTables};
  Reply finding{Kind::Missed};
  connection.run(
      "INSERT INTO _nexa_effects (key, probes) VALUES ($1, 1) "
      "ON CONFLICT (key) DO UPDATE SET probes = _nexa_effects.probes + 1 RETURNING result",
      {mark}, [&](const Row& row) {
        if (!row.text(0).empty()) finding = {Kind::Done, std::string{row.text(0)}};
        return true;
      });
  connection.run("COMMIT");
  return finding;
}

Connection& open_transaction_of(Link& link) {
  Connection* connection = link.current();
  if (connection == nullptr || !connection->is_in_transaction()) {
    throw Failure{"the transaction was rolled back by an earlier failure"};
  }
  return *connection;
}

}  // namespace

Reply run_read(Link& link, const Operation& operation) {
  return reply_of([&] {
    try {
      return Reply{Kind::Done, operation.run(link.open())};
    } catch (const Failure& failure) {
      if (failure.cause != Cause::MissingTable || operation.result_without_table.empty()) throw;
      return Reply{Kind::Done, operation.result_without_table};
    }
  });
}

std::vector<Reply> run_writes(Link& link, std::span<const Write> writes) {
  std::vector<Reply> replies;
  if (writes.size() > 1) {
    const Reply shared = reply_of([&] {
      replies = write_together(link.open(), writes);
      return Reply{};
    });
    if (shared.kind != Kind::Done) replies.assign(writes.size(), shared);
    if (!replies.empty()) return replies;
  }
  for (const Write& write : writes)
    replies.push_back(reply_of([&] { return write_alone(link.open(), write); }));
  return replies;
}

Reply probe(Link& link, const std::string& mark, bool had_table) {
  const auto deadline = Interruption::Clock::now() + probe_patience;
  return reply_of([&] {
    while (true) {
      try {
        return look_for_mark(link.open(), mark, had_table);
      } catch (const Failure& failure) {
        const bool may_pass = failure.cause == Cause::Unavailable || failure.cause == Cause::Lost;
        if (!may_pass || Interruption::Clock::now() > deadline || link.interruption.is_due()) throw;
      }
      std::this_thread::sleep_for(probe_interval);
    }
  });
}

void delete_marks(Link& link, const std::vector<std::string>& marks) {
  // If it fails, the rows stay, and do no harm.
  reply_of([&] {
    // It is not worth waiting for a server that has gone, nor making a deleted file again.
    if (link.current() != nullptr && !link.current()->is_usable()) return Reply{};
    link.open().run(fmt::format("DELETE FROM _nexa_effects WHERE key IN ('{}')", join(marks, "','")));
    return Reply{};
  });
}

Reply begin_transaction(Link& link, const Operation& opening, bool will_be_marked) {
  return reply_of([&] {
    Connection& connection = link.open();
    // Made inside the transaction, the table would go when that rolls back.
    if (will_be_marked) find_effects_table(connection);
    return Reply{Kind::Done, opening.run(connection)};
  });
}

Reply run_in_transaction(Link& link, const Operation& operation) {
  return reply_of([&] {
    Connection& connection = open_transaction_of(link);
    if (operation.is_steering) return Reply{Kind::Done, operation.run(connection)};
    try {
      return Reply{Kind::Done, run_under_savepoint(connection, operation.run)};
    } catch (const Failure& failure) {
      if (failure.cause != Cause::MissingTable || operation.create_table == nullptr) throw;
    }
    if (!operation.result_without_table.empty()) return Reply{Kind::Done, operation.result_without_table};
    return Reply{Kind::Done, run_under_savepoint(connection, [&](Connection&) {
                   operation.create_table(connection);
                   return operation.run(connection);
                 })};
  });
}

Reply commit_transaction(Link& link, const std::string& mark) {
  Reply reply = reply_of([&] {
    Connection& connection = open_transaction_of(link);
    const std::string result = fmt::format(R"({{"rowid":{}}})", connection.last_rowid());
    if (!mark.empty()) {
      if (!connection.has_effects_table) return Reply{Kind::CannotMark};
      try {
        run_under_savepoint(connection, [&](Connection&) {
          insert_mark(connection, mark, result);
          return std::string{};
        });
      } catch (const Failure& failure) {
        return reply_to_unmarked(connection, failure);
      }
    }
    return commit(connection, result);
  });
  if (reply.kind != Kind::CannotMark && link.current() != nullptr) link.current()->roll_back();
  return reply;
}

}  // namespace nexa::data
