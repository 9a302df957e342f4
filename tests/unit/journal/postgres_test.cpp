#include "io/postgres.h"

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "../../support/postgres_cluster.h"
#include "fixture.h"
#include "journal/postgres_store.h"

namespace nexa::journal {
namespace {

using namespace std::chrono_literals;
using testing::IsSubstring;

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const StoreFailure& failure) {
    return failure.what();
  }
  return "";
}

class PostgresStore : public StoreFixture {
 protected:
  PostgresStore() { store = open_another(); }

  // As another process would. No lease runs out unless a test makes it.
  std::unique_ptr<Store> open_another() { return open_postgres_store(url, loop, 1h); }

  std::string sql(const std::string& statements) const {
    const io::postgres::Result result = io::postgres::Connection{url}.execute_script(statements);
    return std::string(result.rows() > 0 ? result.value(0, 0).value_or("") : "");
  }

  static void wait_until(const std::function<bool()>& holds) {
    while (!holds()) std::this_thread::sleep_for(10ms);
  }

  static NewRun queued(const std::string& id) {
    return {{.id = id, .queue = "q"},
            std::make_shared<const std::vector<StoredFile>>(std::vector<StoredFile>{{"/a.nx", "text"}}),
            {.status = Status::Waiting, .due_us = 1}};
  }

  std::string url = PostgresCluster::new_database();
};

TEST_F(PostgresStore, SeveralFirstUsersMakeOneStore) {
  const std::string empty = PostgresCluster::new_database();
  std::vector<std::future<void>> users;
  users.reserve(4);
  for (int number = 0; number < 4; ++number) {
    users.push_back(std::async(std::launch::async, [&empty, number] {
      io::EventLoop own_loop;
      open_postgres_store(empty, own_loop)->create({.id = std::to_string(number)}, {{"/a.nx", ""}});
    }));
  }
  for (std::future<void>& user : users) user.get();
  EXPECT_EQ(open_postgres_store(empty, loop)->list({}).size(), 4);
  EXPECT_EQ(sql("SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace "
                "AND NOT starts_with(relname, 'nexa_')"),
            "0");
}

TEST_F(PostgresStore, RefusesALaterFormatAndAStoreWithoutOne) {
  sql("UPDATE nexa_store SET format = 2");
  EXPECT_PRED_FORMAT2(IsSubstring, "later release", failure_of([&] { open_another(); }));
  sql("DELETE FROM nexa_store");
  EXPECT_PRED_FORMAT2(IsSubstring, "damaged", failure_of([&] { open_another(); }));
  sql("DROP TABLE nexa_store");
  EXPECT_NE(failure_of([&] { open_another(); }), "");
}

TEST_F(PostgresStore, ReportsDamageRatherThanAShorterJournal) {
  int number = 0;
  for (const std::string damage : {
           "DELETE FROM nexa_journal WHERE place = 2 AND run =",
           "DELETE FROM nexa_journal WHERE place = 1 AND run =",
           "DELETE FROM nexa_journal WHERE run =",
           "UPDATE nexa_journal SET entries = set_byte(entries, 40, 0) WHERE run =",
           "UPDATE nexa_runs SET journal_length = 2 WHERE id =",
           "UPDATE nexa_runs SET sources = 'other' WHERE id =",
           "UPDATE nexa_runs SET summary = set_byte(summary, 1, 0) WHERE id =",
           "UPDATE nexa_runs SET origin = set_byte(origin, 1, 0) WHERE id =",
           "UPDATE nexa_messages SET body = set_byte(body, 2, 0) WHERE run =",
           "DELETE FROM nexa_runs WHERE id =",
       }) {
    const std::string id = std::to_string(++number);
    commit_one_by_one(*create(id), 3);
    store->post(id, {.body = "yes"});
    sql(std::string(damage).append("'").append(id).append("'"));
    const std::string failure = failure_of([&] {
      if (!store->find(id)) create(id);
      store->entries(id);
      store->sources(id);
      store->inbox(id);
    });
    EXPECT_PRED_FORMAT2(IsSubstring, "damaged", failure) << damage;
    EXPECT_EQ(failure.find("horse"), std::string::npos);
  }
}

TEST_F(PostgresStore, DamagedRunHoldsUpNoOther) {
  ASSERT_TRUE(change_and_wait(*store, loop, {.runs = {queued("bad"), queued("good")}}));
  sql("UPDATE nexa_runs SET origin = '' WHERE id = 'bad'");
  EXPECT_PRED_FORMAT2(IsSubstring, "run bad", failure_of([&] { store->claim({"q"}, 1, 9); }));
  const std::vector<Claim> claims = store->claim({"q"}, 1, 9);
  ASSERT_EQ(claims.size(), 1);

  const auto doomed = create("doomed");
  sql("DELETE FROM nexa_runs WHERE id = 'doomed'");
  int failures = 0;
  std::optional<bool> is_stored;
  // The first keeps the writer busy, so that the other two share a step.
  const io::Pending first = store->change({}, [](const ChangeResult&) {});
  doomed->commit({.entries = first_entries(1)}, [&](const auto& failure) { failures += failure ? 1 : 0; });
  claims[0].lease->commit({.entries = first_entries(1)}, [&](const auto& failure) { is_stored = !failure; });
  loop.run_until([&] { return is_stored.has_value(); });
  EXPECT_EQ(failures, 1);
  EXPECT_TRUE(store->entries("good") == first_entries(1));
}

TEST_F(PostgresStore, ProcessesShareNoRunAndHearOfEachOthersWork) {
  const auto other = open_another();
  int wakenings = 0;
  const io::Pending watching = other->watch_queues([&] { ++wakenings; });
  loop.run_until([&] { return wakenings == 1; });
  ASSERT_TRUE(change_and_wait(*store, loop, {.runs = {queued("a"), queued("b")}}));
  loop.run_until([&] { return wakenings == 2; });

  const std::vector<Claim> theirs = other->claim({"q"}, 1, 1);
  EXPECT_EQ(store->claim({"q"}, 1, 9).at(0).record.origin.id, "b");
  EXPECT_THROW(store->acquire("a"), Conflict);

  bool is_told = false;
  theirs.at(0).lease->on_message([&] { is_told = true; });
  store->post("a", {.body = "go"});
  loop.run_until([&] { return is_told; });
  EXPECT_EQ(theirs.at(0).lease->inbox().at(0).body, "go");
}

TEST_F(PostgresStore, OwnerWhoseLeaseRanOutCanCommitNothing) {
  const auto stale = create("a");
  commit(*stale, {.entries = first_entries(1)});
  // Time passes, for this owner alone.
  sql("UPDATE nexa_owners SET lease = '-1 s'");
  const auto other = open_another();
  EXPECT_EQ(other->find("a").value().summary.status, Status::Interrupted);
  const auto fresh = other->acquire("a");

  bool is_told = false;
  stale->on_message([&] { is_told = true; });
  EXPECT_PRED_FORMAT2(IsSubstring, "lease is lost",
                      try_commit(*stale, {.entries = first_entries(2), .sync = true}).value_or(""));
  loop.run_until([&] { return is_told; });
  EXPECT_THROW(stale->inbox(), StoreFailure);
  EXPECT_TRUE(other->entries("a") == first_entries(1));

  commit(*fresh, {.entries = {entry_number(1)}});
  commit(*create("b"), {.entries = first_entries(1)});
}

TEST_F(PostgresStore, LeaseIsRenewedWhileTheLoopIsBusy) {
  store = open_postgres_store(url, loop, 1s);
  const auto lease = create("a");
  const std::string first = sql("SELECT renewed_at FROM nexa_owners");
  wait_until([&] { return sql("SELECT renewed_at FROM nexa_owners") != first; });
  commit(*lease, {.entries = first_entries(1), .sync = true});
}

TEST_F(PostgresStore, CommitsThatACrashOfTheServerLostAreSentAgain) {
  sql("ALTER DATABASE " + sql("SELECT current_database()") + " SET synchronous_commit = off");
  const auto lease = store->create_lazily(queued("a"));
  // With its writer of logs asleep, the server keeps commits that are not synced in memory alone.
  sql("ALTER SYSTEM SET wal_writer_delay = '10s'");
  sql("SELECT pg_reload_conf()");
  commit_one_by_one(*lease, 5);
  // The second crash follows a synced commit, which is not kept for sending again.
  for (const int number : {5, 6}) {
    PostgresCluster::crash();
    PostgresCluster::start();
    commit(*lease, {.entries = {entry_number(number)}, .sync = true});
  }
  sql("ALTER SYSTEM RESET wal_writer_delay");

  EXPECT_TRUE(store->entries("a") == first_entries(7));
  EXPECT_THROW(open_another()->acquire("a"), Conflict);
}

TEST_F(PostgresStore, SyncedCommitsThatAreLostEndTheLease) {
  const auto lease = create("a");
  commit(*lease, {.entries = first_entries(1), .sync = true});
  // As after a failover to a standby that was behind.
  sql("UPDATE nexa_owners SET last_step = last_step - 1");
  EXPECT_PRED_FORMAT2(IsSubstring, "does not hold", try_commit(*lease, {.sync = true}).value_or(""));
}

TEST_F(PostgresStore, EveryChangeIsMadeOnceThoughConnectionsKeepEnding) {
  const auto lease = create("a");
  auto cutting = std::async(std::launch::async, [this] {
    io::postgres::Connection connection{url};
    for (int cuts = 0; cuts < 15; ++cuts) {
      std::this_thread::sleep_for(30ms);
      connection.execute(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
          "WHERE datname = current_database() AND pid <> pg_backend_pid()");
    }
  });
  int count = 0;
  for (; cutting.wait_for(0s) == std::future_status::timeout; ++count) {
    const std::string key = std::to_string(count);
    EXPECT_TRUE(change_and_wait(*store, loop, {.expected = {{key, {}}}, .records = {.put = {{key, "x"}}}}));
    EXPECT_TRUE(store->post("a", {.once_key = key}));
    commit(*lease, {.entries = {entry_number(count)}});
  }
  EXPECT_TRUE(store->entries("a") == first_entries(count));
  EXPECT_EQ(store->inbox("a").size(), count);
}

TEST_F(PostgresStore, CommitWaitsOutARestartAndWorkersAreWoken) {
  const auto lease = create("a");
  bool is_woken = false;
  const io::Pending watching = store->watch_queues([&] { is_woken = true; });
  loop.run_until([&] { return is_woken; });

  PostgresCluster::stop();
  std::optional<bool> is_stored;
  lease->commit({.entries = first_entries(1), .sync = true},
                [&](const auto& failure) { is_stored = !failure; });
  is_woken = false;
  PostgresCluster::start();
  loop.run_until([&] { return is_stored && is_woken; });
  EXPECT_EQ(is_stored, true);
  EXPECT_TRUE(store->claim({"q"}, 1, 1).empty());
}

TEST_F(PostgresStore, PruningLeavesNothingBehind) {
  commit(*create("a"), {.entries = first_entries(2), .summary = RunSummary{Status::Completed}});
  store->post("a", {.once_key = "1"});
  EXPECT_EQ(store->prune(1), 1);
  store.reset();
  for (const std::string table : {"runs", "journal", "sources", "messages", "once_keys", "owners"}) {
    EXPECT_EQ(sql("SELECT count(*) FROM nexa_" + table), "0") << table;
  }
}

}  // namespace
}  // namespace nexa::journal
