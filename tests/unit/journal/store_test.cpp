#include <limits>

#include "fixture.h"

namespace nexa::journal {
namespace {

using namespace std::string_literals;
using Ids = std::vector<std::string>;

class AnyStore : public StoreFixture, public testing::WithParamInterface<std::string> {
 protected:
  AnyStore() { store = GetParam() == "memory" ? open_memory_store() : open_sqlite_store(path, loop); }

  Status status_of(std::string_view id) { return store->find(id).value().summary.status; }
};

INSTANTIATE_TEST_SUITE_P(Stores, AnyStore, testing::Values("memory", "sqlite"),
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

}  // namespace
}  // namespace nexa::journal
