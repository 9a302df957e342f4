#include <chrono>
#include <limits>

#include "../../support/postgres_cluster.h"
#include "fixture.h"
#include "journal/postgres_store.h"

namespace nexa::journal {
namespace {

using namespace std::string_literals;
using Ids = std::vector<std::string>;

class AnyStore : public StoreFixture, public testing::WithParamInterface<std::string> {
 protected:
  AnyStore() {
    if (GetParam() == "memory") store = open_memory_store();
    if (GetParam() == "sqlite") store = open_sqlite_store(path, loop);
    if (GetParam() == "postgres")
      store = open_postgres_store(PostgresCluster::new_database(), loop, std::chrono::minutes(10));
  }

  Status status_of(std::string_view id) { return store->find(id).value().summary.status; }

  static NewRun queued(const std::string& id, std::optional<std::int64_t> due_us,
                       Priority priority = Priority::Normal, const std::string& queue = "q") {
    return {{.id = id, .invocation = "{}", .queue = queue, .priority = priority},
            std::make_shared<const std::vector<StoredFile>>(std::vector<StoredFile>{{"/a.nx", "text"}}),
            {.status = Status::Waiting, .due_us = due_us}};
  }

  bool change(Change wanted) { return change_and_wait(*store, loop, std::move(wanted)); }

  // Lets go of them again.
  Ids claimable(std::int64_t now_us, std::size_t limit = 99) {
    Ids ids;
    for (const Claim& claim : store->claim({"q", "r"}, now_us, limit)) ids.push_back(claim.record.origin.id);
    return ids;
  }

  Ids keys(const RecordRange& range) {
    Ids found;
    for (const Record& record : store->records(range)) found.push_back(record.key);
    return found;
  }
};

INSTANTIATE_TEST_SUITE_P(Stores, AnyStore, testing::Values("memory", "sqlite", "postgres"),
                         [](const auto& kind) { return kind.param; });

TEST_P(AnyStore, GivesBackWhatWasCommittedUnderEachLease) {
  std::vector<Entry> expected = first_entries(3);
  expected.push_back({.kind = EntryKind::Stopped,
                      .payload = "\0\xFF"s + std::string(100'000, 'x'),
                      .wall_time_us = std::numeric_limits<std::int64_t>::min(),
                      .turn = std::numeric_limits<std::uint64_t>::max()});
  commit(*create("a"), {.entries = expected, .sync = true});
  commit(*create("b"), {.entries = first_entries(1)});
  for (int number = 0; number < 300; ++number) {
    expected.push_back(entry_number(number));
    expected.back().name = "tool " + std::to_string(number % 200);
    commit(*store->acquire("a"), {.entries = {expected.back()}});
  }
  EXPECT_TRUE(store->entries("a") == expected);
  EXPECT_TRUE(store->entries("b") == first_entries(1));
}

TEST_P(AnyStore, KeepsOriginSummaryAndSources) {
  const std::vector<StoredFile> changed = {{"/b.nx", "same"}, {"/c.nx", "same"}, {"/empty.nx", ""}};
  commit(*create("a"), {.summary = RunSummary{Status::Waiting, true, "[1]", 9}, .sources = changed});
  create("b");

  const auto [origin, summary] = store->find("a").value();
  EXPECT_EQ(origin.nonce + origin.program_path + origin.working_folder + origin.invocation,
            "nonce/a.nx/folder{}");
  EXPECT_EQ(origin.created_us, 5);
  EXPECT_EQ(std::tie(summary.status, summary.began_write, summary.detail, summary.updated_us),
            std::tuple(Status::Waiting, true, "[1]", 9));
  EXPECT_TRUE(store->sources("a") == changed);
  EXPECT_EQ(store->sources("b").at(0).text, "flow main {}");
}

TEST_P(AnyStore, UnknownRunIsNotAnEmptyOne) {
  create("ab");
  EXPECT_FALSE(store->find("a") || store->find("") || store->is_owned("a"));
  EXPECT_THROW(store->entries("a"), StoreFailure);
  EXPECT_THROW(store->acquire("a"), StoreFailure);
  EXPECT_THROW(store->post("a", {}), StoreFailure);
}

TEST_P(AnyStore, RunHasOneOwnerAndItsStatusShowsIt) {
  auto lease = create("a");
  EXPECT_THROW(create("a"), Conflict);
  EXPECT_THROW(store->acquire("a"), Conflict);
  EXPECT_TRUE(store->is_owned("a"));
  EXPECT_EQ(status_of("a"), Status::Running);

  lease.reset();
  EXPECT_THROW(create("a"), Conflict);
  EXPECT_EQ(status_of("a"), Status::Interrupted);

  lease = store->acquire("a");
  commit(*lease, {.summary = RunSummary{Status::Interrupted}});
  EXPECT_EQ(status_of("a"), Status::Running);
}

TEST_P(AnyStore, CallbackMayEndTheLease) {
  auto lease = create("a");
  lease->commit({.sync = true}, [&](const auto&) { lease.reset(); });
  loop.run_until([&] { return !lease; });
  EXPECT_FALSE(store->is_owned("a"));
}

TEST_P(AnyStore, ListsNewestFirstByFilter) {
  commit(*create("done"), {.summary = RunSummary{Status::Completed}});
  commit(*create("retried"), {.summary = RunSummary{Status::Failed}});
  commit(*store->acquire("retried"), {.summary = RunSummary{Status::Waiting}});
  create("dead", "/b.nx");
  const auto lease = create("live");

  EXPECT_EQ(listed({}), (Ids{"live", "dead", "retried", "done"}));
  EXPECT_EQ(listed({.limit = 2}), (Ids{"live", "dead"}));
  EXPECT_EQ(listed({.limit = 0}), Ids{});
  EXPECT_EQ(listed({.status = Status::Interrupted, .limit = 1}), Ids{"dead"});
  EXPECT_EQ(listed({.status = Status::Completed}), Ids{"done"});
  EXPECT_EQ(listed({.status = Status::Failed}), Ids{});
  EXPECT_EQ(listed({.only_unfinished = true, .program_path = "/a.nx"}), (Ids{"live", "retried"}));
  EXPECT_EQ(listed({.older_than = "dead", .limit = 1}), Ids{"retried"});
  EXPECT_EQ(listed({.only_begun_to_write = true}), Ids{});
  EXPECT_EQ(
      store->count_by_status(),
      (std::map<Status, std::size_t>{{Status::Running, 2}, {Status::Waiting, 1}, {Status::Completed, 1}}));
}

TEST_P(AnyStore, FindsIdsByPrefix) {
  for (const char* id : {"b", "a\xFF", "a", "a%", "A"}) {
    create(id);
  }
  EXPECT_EQ(store->ids_starting_with("a", 9), (Ids{"a", "a%", "a\xFF"}));
  EXPECT_EQ(store->ids_starting_with("a%", 9), Ids{"a%"});
  EXPECT_EQ(store->ids_starting_with("", 2), (Ids{"A", "a"}));
  EXPECT_EQ(store->ids_starting_with("c", 9), Ids{});
}

TEST_P(AnyStore, OnceKeyStaysUsedAfterItsMessageIsTaken) {
  const auto lease = create("a");
  create("b");
  EXPECT_TRUE(store->post("a", {.once_key = "1.2", .body = "yes"}));
  EXPECT_TRUE(store->post("b", {.once_key = "1.2", .body = "other"}));
  EXPECT_TRUE(store->post("a", {.body = "first"}));
  EXPECT_TRUE(store->post("a", {.body = "second"}));
  EXPECT_EQ(lease->inbox().at(0).once_key, "1.2");
  commit(*lease, {.messages_taken = {lease->inbox().at(0).number, store->inbox("b").at(0).number}});

  EXPECT_FALSE(store->post("a", {.once_key = "1.2", .body = "no"}));
  const std::vector<Message> left = store->inbox("a");
  ASSERT_EQ(left.size(), 2);
  EXPECT_EQ(left[0].body + left[1].body, "firstsecond");
  EXPECT_LT(left[0].number, left[1].number);
  EXPECT_EQ(store->inbox("b").size(), 1);
}

TEST_P(AnyStore, PrunesOnlyOldFinishedOwnerlessRuns) {
  const RunSummary old{.status = Status::Completed, .updated_us = 9};
  commit(*create("old"), {.entries = first_entries(2), .summary = old});
  store->post("old", {.once_key = "1"});
  commit(*create("new"), {.summary = RunSummary{.status = Status::Failed, .updated_us = 10}});
  create("unfinished");
  const auto lease = create("owned");
  commit(*lease, {.summary = old});

  EXPECT_EQ(store->prune(10), 1);
  EXPECT_EQ(listed({}), (Ids{"owned", "unfinished", "new"}));
  EXPECT_EQ(store->sources("new").size(), 1);
  create("old");
  EXPECT_TRUE(store->entries("old").empty() && store->inbox("old").empty());
  EXPECT_TRUE(store->post("old", {.once_key = "1"}));
}

TEST_P(AnyStore, CommitsOfManyRunsAtOnceAreEachStored) {
  std::vector<std::unique_ptr<Lease>> leases;
  std::size_t stored = 0;
  for (int number = 0; number < 40; ++number) {
    leases.push_back(store->create_lazily(queued(std::to_string(number), {})));
    EXPECT_TRUE(leases.back()->inbox().empty());
    leases.back()->commit({.entries = first_entries(number), .sync = number % 2 == 0},
                          [&](const auto& failure) { stored += failure ? 0 : 1; });
  }
  loop.run_until([&] { return stored == leases.size(); });
  for (int number = 0; number < 40; ++number) {
    EXPECT_TRUE(store->entries(std::to_string(number)) == first_entries(number));
    EXPECT_TRUE(store->is_owned(std::to_string(number)));
  }
}

TEST_P(AnyStore, OneRunsFailedCommitLeavesTheOthersAlone) {
  const auto good = create("good");
  const auto bad = create("bad");
  std::optional<bool> has_failed;
  bad->commit({.entries = first_entries(2), .records = {.put = {{std::string(2000, 'k'), ""}}}},
              [&](const auto& failure) { has_failed = failure.has_value(); });
  commit(*good, {.entries = first_entries(2)});
  loop.run_until([&] { return has_failed.has_value(); });

  EXPECT_TRUE(has_failed.value() && store->entries("bad").empty());
  EXPECT_TRUE(store->entries("good") == first_entries(2));
}

TEST_P(AnyStore, ClaimsDueRunsByPriorityThenTime) {
  ASSERT_TRUE(
      change({.runs = {queued("late", 20), queued("early", 10, Priority::Normal, "r"), queued("twin", 20),
                       queued("urgent", 30, Priority::Critical), queued("idle", 1, Priority::Low),
                       queued("future", 50), queued("never", {}), queued("other", 1, Priority::High, "s"),
                       queued("unqueued", 1, Priority::High, "")}}));

  EXPECT_EQ(claimable(30), (Ids{"urgent", "early", "late", "twin", "idle"}));
  EXPECT_EQ(store->next_due({"q", "r"}, 30), 50);
  EXPECT_EQ(store->next_due({"q", "r"}, 50), std::nullopt);

  const std::vector<Claim> held = store->claim({"q", "r"}, 30, 2);
  EXPECT_EQ(held.at(0).record.origin.priority, Priority::Critical);
  EXPECT_EQ(claimable(30, 2), (Ids{"late", "twin"}));
  commit(*held.at(0).lease, {.entries = first_entries(1)});
  EXPECT_TRUE(store->entries("urgent") == first_entries(1));
}

TEST_P(AnyStore, RunIsDueWhenInterruptedOrSentAMessageThatItHasNotSeen) {
  auto lease = store->create(queued("a", {}).origin, {{"/a.nx", ""}});
  EXPECT_EQ(claimable(1), Ids{});
  lease.reset();
  EXPECT_EQ(claimable(1), Ids{"a"});

  commit(*store->acquire("a"), {.summary = RunSummary{Status::Waiting}});
  EXPECT_EQ(claimable(1), Ids{});
  store->post("a", {.body = "go"});
  EXPECT_EQ(claimable(1), Ids{"a"});
  commit(*store->acquire("a"), {.summary = RunSummary{Status::Waiting}});
  EXPECT_EQ(claimable(1), Ids{"a"});

  const std::int64_t seen = store->inbox("a").at(0).number;
  commit(*store->acquire("a"), {.summary = RunSummary{.status = Status::Waiting, .last_message_seen = seen}});
  EXPECT_EQ(claimable(1), Ids{});

  commit(*store->acquire("a"), {.summary = RunSummary{.status = Status::Failed, .due_us = 7}});
  EXPECT_EQ(claimable(6), Ids{});
  EXPECT_EQ(claimable(7), Ids{"a"});
  EXPECT_EQ(store->prune(100), 0);
}

TEST_P(AnyStore, ListenersHearOfMessagesAndNewRuns) {
  const auto lease = create("a");
  bool has_message = false;
  bool has_work = false;
  lease->on_message([&] { has_message = true; });
  const io::Pending watching = store->watch_queues([&] { has_work = true; });

  ASSERT_TRUE(change({.runs = {queued("b", 1)}}));
  loop.run_until([&] { return has_work; });
  store->post("a", {.body = "go"});
  loop.run_until([&] { return has_message; });
  EXPECT_EQ(lease->inbox().size(), 1);
}

TEST_P(AnyStore, ChangeIsMadeWhollyOrNotAtAll) {
  ASSERT_TRUE(
      change({.expected = {{"n", {}}}, .records = {.put = {{"n", "1\0"s}}}, .runs = {queued("a", 1)}}));

  EXPECT_FALSE(change({.expected = {{"n", {}}}, .runs = {queued("b", 1)}}));
  EXPECT_FALSE(change({.expected = {{"n", "1"}}, .records = {.erased = {"n"}}}));
  EXPECT_FALSE(change({.records = {.put = {{"n", "2"}}}, .runs = {queued("b", 1), queued("a", 1)}}));
  EXPECT_EQ(listed({}), Ids{"a"});
  EXPECT_EQ(store->record("n"), (Record{"n", "1\0"s}));

  EXPECT_TRUE(change({.expected = {{"n", "1\0"s}}, .records = {.erased = {"n", "absent"}}}));
  EXPECT_EQ(store->record("n"), std::nullopt);
}

TEST_P(AnyStore, ListsRecordsInEitherDirection) {
  commit(*create("a"), {.records = {.put = {{"j/b"}, {"j/"}, {"j/é"}, {"j/B"}, {"j"}, {"j0"}, {"j%"}}}});

  EXPECT_EQ(keys({.prefix = "j/"}), (Ids{"j/", "j/B", "j/b", "j/é"}));
  EXPECT_EQ(keys({.prefix = "j/", .after = "j/B", .limit = 1}), Ids{"j/b"});
  EXPECT_EQ(keys({.prefix = "j/", .is_reversed = true}), (Ids{"j/é", "j/b", "j/B", "j/"}));
  EXPECT_EQ(keys({.prefix = "j/", .after = "j/b", .is_reversed = true, .limit = 1}), Ids{"j/B"});
  EXPECT_EQ(keys({.prefix = "k", .is_reversed = true}), Ids{});
  EXPECT_EQ(store->count_records("j/"), 4);
  EXPECT_EQ(store->count_records("j%"), 1);
}

TEST_P(AnyStore, RecordsGoWithTheirRunOrOnceExpired) {
  const RunSummary done{.status = Status::Completed, .updated_us = 50};
  commit(*create("a"), {.summary = done, .records = {.put = {{"of a", "", "a"}, {"moved", "", "a"}}}});
  commit(*create("ab"),
         {.records = {.put = {{"moved", "", "ab"}, {"old", "", "", 9}, {"new", "", "", 10}, {"lasting"}}}});

  EXPECT_EQ(store->prune(10), 0);
  EXPECT_EQ(store->erase({"a", "ab", "absent"}), 1);
  EXPECT_EQ(keys({}), (Ids{"lasting", "moved", "new"}));
}

}  // namespace
}  // namespace nexa::journal
