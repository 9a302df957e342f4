#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <map>
#include <random>

#include "fixture.h"
#include "io/files.h"
#include "io/launch.h"
#include "journal/sqlite/database.h"
#include "journal/sqlite/group_sync.h"
#include "journal/sqlite/high_water_mark.h"

namespace nexa::journal {
namespace {

namespace fs = std::filesystem;

// The child's exit code is what `body` gives.
pid_t start_child(const std::function<int()>& body) {
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      ::_exit(body());
    } catch (...) {
      ::_exit(99);
    }
  }
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void overwrite(const std::string& path, std::string_view bytes) {
  EXPECT_FALSE(io::write_all(io::open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes));
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
    return "no failure";
  } catch (const StoreFailure& failure) {
    return failure.what();
  }
}

#define EXPECT_FAILURE(action, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, failure_of([&] { action; }))

class Sqlite : public StoreFixture {
 protected:
  void run_sql(const char* sql) { sqlite::Database(path).run_script(sql); }

  // `work` has the store open when the process dies.
  void in_killed_process(const std::function<void()>& work) {
    const pid_t child = start_child([&] {
      open();
      work();
      return std::raise(SIGKILL);
    });
    ASSERT_EQ(wait_for(child), -SIGKILL);
  }
};

TEST_F(Sqlite, NewStoreIsPrivateAndIgnoredByGit) {
  open();
  EXPECT_EQ(fs::status(folder + "/.nexa").permissions(), fs::perms(0700));
  EXPECT_EQ(io::read_file(folder + "/.nexa/.gitignore", 9), "*\n");
  for (const char* suffix : {"", "-wal", "-shm", "-lock", "-mark"}) {
    EXPECT_EQ(fs::status(path + suffix).permissions(), fs::perms(0600)) << suffix;
  }
}

TEST_F(Sqlite, ClosedStoreIsOneSmallFileThatOpensAnywhere) {
  open();
  commit_one_by_one(*create("a"), 600);
  store.reset();
  EXPECT_FALSE(fs::exists(path + "-wal"));
  EXPECT_LT(fs::file_size(path), 150'000);

  fs::copy_file(path, folder + "/copy");
  run_sql(("VACUUM INTO '" + folder + "/vacuumed'").c_str());
  for (const char* name : {"/copy", "/vacuumed"}) {
    path = folder + name;
    open();
    EXPECT_TRUE(store->entries("a") == first_entries(600));
    commit(*store->acquire("a"), {.sync = true});
  }
}

TEST_F(Sqlite, SourceTextIsStoredOnceAndPruningFreesSpace) {
  open();
  for (int number = 0; number < 300; ++number) {
    commit(*store->create({std::to_string(number)}, {{"/a.nx", std::string(100'000, 'x')}}),
           {.summary = RunSummary{Status::Completed}});
  }
  open();
  EXPECT_LT(fs::file_size(path), 250'000);
  EXPECT_EQ(store->prune(1), 300);
  EXPECT_LT(fs::file_size(path), 30'000);
}

TEST_F(Sqlite, ForeignTablesAreLeftAloneAndANewerFormatIsRefused) {
  io::make_folders(io::folder_of(path));
  overwrite(path, "");
  run_sql("CREATE TABLE runs(id); INSERT INTO runs VALUES (7)");
  open();
  create("a");
  store.reset();
  EXPECT_TRUE(sqlite::Database(path).query("SELECT 1 FROM runs WHERE id = 7").next());

  run_sql("UPDATE nexa_store SET format = 2");
  EXPECT_FAILURE(open(), "upgrade Nexa");
}

TEST_F(Sqlite, WhatIsNoStoreIsRefusedUnharmed) {
  io::make_folders(io::folder_of(path));
  overwrite(path, "order,cents\n1,100\n");
  EXPECT_FAILURE(open(), "not a store");
  EXPECT_EQ(io::read_file(path, 99), "order,cents\n1,100\n");
  EXPECT_FAILURE(open_sqlite_store(folder, loop), "must be a file");
  EXPECT_FAILURE(open_sqlite_store(path + "/below", loop), "Not a directory");
}

TEST_F(Sqlite, TwoStoresInOneProcessExcludeEachOtherUnderAnyName) {
  open();
  auto lease = create("a");
  fs::create_symlink(path, folder + "/link");
  const auto other = open_sqlite_store(folder + "/link", loop);
  EXPECT_THROW(other->acquire("a"), Conflict);
  EXPECT_TRUE(other->is_owned("a"));
  lease.reset();
  EXPECT_TRUE(other->acquire("a"));
}

TEST_F(Sqlite, KilledOwnerKeepsItsCommitsAndLosesItsLease) {
  in_killed_process([&] { commit_one_by_one(*create("a").release(), 20); });
  open();
  EXPECT_EQ(store->find("a").value().summary.status, Status::Interrupted);
  commit(*store->acquire("a"), {.entries = {entry_number(20)}});
  EXPECT_TRUE(store->entries("a") == first_entries(21));
}

TEST_F(Sqlite, OfEightProcessesCreatingOneRunOneWins) {
  io::Pipe gate = io::make_pipe();
  std::vector<pid_t> children;
  children.reserve(8);
  for (int number = 0; number < 8; ++number) {
    children.push_back(start_child([&] {
      gate.write = {};
      char byte = 0;
      EXPECT_EQ(::read(gate.read.get(), &byte, 1), 0);
      open();
      commit_one_by_one(*create("own " + std::to_string(number)), 30);
      int won = 1;
      try {
        create("shared");
      } catch (const Conflict&) {
        won = 0;
      }
      store.reset();
      return won;
    }));
  }
  gate.write = {};
  int winners = 0;
  for (const pid_t child : children) {
    winners += wait_for(child);
  }
  EXPECT_EQ(winners, 1);
  open();
  for (const std::string& id : store->ids_starting_with("own", 9)) {
    EXPECT_TRUE(store->entries(id) == first_entries(30));
  }
  EXPECT_EQ(listed({}).size(), 9);
}

TEST_F(Sqlite, AskingForTheOwnerNeverGetsInAnOwnersWay) {
  in_killed_process([&] { create("a"); });
  const pid_t onlooker = start_child([&] {
    for (open(); !store->find("stop");) {
      store->is_owned("a");
    }
    return 0;
  });
  open();
  for (int attempt = 0; attempt < 2000; ++attempt) {
    EXPECT_NO_THROW(store->acquire("a"));
  }
  create("stop");
  EXPECT_EQ(wait_for(onlooker), 0);
}

TEST_F(Sqlite, FullDiskFailsTheCommitWhollyAndTheLeaseGoesOn) {
  open();
  const auto lease = create("a");
  commit_one_by_one(*lease, 1);
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{fs::file_size(path + "-wal") + 3000, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const auto failure = try_commit(
      *lease, {.entries = first_entries(9), .summary = RunSummary{Status::Completed}, .sync = true});
  const std::string refusal = failure_of([&] { create("b"); });
  ::setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot use the store", failure.value_or(""));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot use the store", refusal);
  commit(*lease, {.entries = {entry_number(1)}});
  EXPECT_TRUE(store->entries("a") == first_entries(2));
  EXPECT_EQ(listed({.only_unfinished = true}).size(), 1);
  EXPECT_TRUE(create("b"));
}

TEST_F(Sqlite, WaitersShareASyncAndAFailedOneIsFinal) {
  std::atomic<int> syncs = 0;
  sqlite::GroupSync group(loop, [&] {
    if (++syncs == 3) {
      throw std::runtime_error("lost");
    }
  });
  std::vector<sqlite::GroupSync::Failure> outcomes;
  std::vector<io::Pending> waiters(50);
  for (io::Pending& waiter : waiters) {
    waiter = group.wait([&](const auto& failure) { outcomes.push_back(failure); });
  }
  waiters.back().reset();
  loop.run_until([&] { return outcomes.size() == 49; });
  EXPECT_EQ(syncs, 2);
  EXPECT_EQ(outcomes.back(), std::nullopt);

  waiters.back() = group.wait([&](const auto& failure) { outcomes.push_back(failure); });
  loop.run_until([&] { return outcomes.size() == 50; });
  EXPECT_EQ(outcomes.back(), "lost");
  EXPECT_EQ(group.sync_now(), "lost");
  EXPECT_EQ(syncs, 3);
}

class Damage : public Sqlite {
 protected:
  static constexpr int run_count = 12;
  static constexpr int entry_count = 6;

  void fill() {
    for (int number = 0; number < run_count; ++number) {
      const auto lease = create(std::to_string(number));
      commit_one_by_one(*lease, entry_count);
      commit(*lease,
             {.summary = RunSummary{number % 2 == 0 ? Status::Completed : Status::Waiting, true, "{}"}});
    }
    store->post("1", {.once_key = "once", .body = "yes"});
  }

  void save_files() {
    for (const auto& file : fs::directory_iterator(io::folder_of(path))) {
      files[file.path()] = io::read_file(file.path(), 1 << 24);
    }
  }

  // Each question gets the right answer or a StoreFailure. True if any got a failure.
  bool is_reported(const std::string& damaged_path, std::string_view bytes) {
    store.reset();
    fs::remove(path + "-wal");
    for (const auto& [name, content] : files) {
      overwrite(name, name == damaged_path ? bytes : content);
    }
    int failures = 0;
    const auto ask = [&](const std::function<bool()>& is_right) {
      try {
        EXPECT_TRUE(is_right());
      } catch (const StoreFailure&) {
        ++failures;
      }
    };
    ask([&] { return (open(), true); });
    if (!store) {
      return true;
    }
    for (int number = 0; number < run_count; ++number) {
      const std::string id = std::to_string(number);
      ask([&] {
        const auto run = store->find(id);
        return run && run->origin.id == id && run->origin.nonce == "nonce" && run->summary.began_write;
      });
      ask([&] { return store->entries(id) == expected_entries; });
      ask([&] { return store->sources(id) == std::vector<StoredFile>{{"/a.nx", "flow main {}"}}; });
    }
    ask([&] { return listed({}).size() == run_count; });
    ask([&] { return listed({.only_unfinished = true}).size() == run_count / 2; });
    ask([&] { return store->ids_starting_with("", 99).size() == run_count; });
    ask([&] { return store->inbox("1").size() == 1 && store->inbox("1").at(0).body == "yes"; });
    return failures > 0;
  }

  // Counts those that were reported. Every other flip is aimed at the head of a page, where rows are counted.
  int flip_bits(const std::string& name, int count) {
    std::mt19937 random(7);
    int reported = 0;
    for (int flip = 0; flip < count; ++flip) {
      std::string bytes = files.at(name);
      std::size_t offset = random() % bytes.size();
      offset = flip % 2 == 0 ? offset : offset - (offset % 2048) + (offset % 32);
      bytes.at(offset) = static_cast<char>(bytes.at(offset) ^ (1 << (random() % 8)));
      SCOPED_TRACE(offset);
      reported += is_reported(name, bytes) ? 1 : 0;
    }
    return reported;
  }

  void truncate_at_many_lengths(const std::string& name) {
    const std::string_view whole = files.at(name);
    EXPECT_FALSE(is_reported(name, whole));
    for (std::size_t length = 0; length < whole.size(); length += length < 4096 ? 512 : whole.size() / 40) {
      EXPECT_TRUE(is_reported(name, whole.substr(0, length))) << length;
    }
    EXPECT_TRUE(is_reported(name, whole.substr(0, whole.size() - 1)));
  }

  std::vector<Entry> expected_entries = first_entries(entry_count);
  std::map<std::string, std::string> files;
};

TEST_F(Damage, ToAClosedStoreIsReported) {
  open();
  fill();
  store.reset();
  save_files();
  truncate_at_many_lengths(path);
  files.at(path + "-mark").clear();
  EXPECT_GT(flip_bits(path, 400), 100);
}

TEST_F(Damage, ToTheLogOfAKilledProcessIsReported) {
  in_killed_process([&] { fill(); });
  save_files();
  truncate_at_many_lengths(path + "-wal");
  EXPECT_EQ(flip_bits(path + "-wal", 40), 40);
  EXPECT_TRUE(is_reported(path, ""));
  EXPECT_TRUE(io::read_file(path + "-wal", 1 << 24) == files.at(path + "-wal"));
}

TEST_F(Damage, LostRowsAreNotReadAsAbsence) {
  open();
  fill();
  run_sql(R"(DELETE FROM nexa_keys WHERE key = CAST('run 3' AS BLOB) OR CAST(key AS TEXT) LIKE 'once%';
             DELETE FROM nexa_runs WHERE number = 6;
             DELETE FROM nexa_journal WHERE place >> 32 = 1 AND place % 256 >= 4)");
  EXPECT_FAILURE(store->find("3"), "damaged");
  EXPECT_FAILURE(create("3"), "damaged");
  EXPECT_FAILURE(store->post("1", {.once_key = "once"}), "damaged");
  EXPECT_FAILURE(listed({.only_unfinished = true}), "damaged");
  EXPECT_FAILURE(store->entries("0"), "damaged");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "damaged", try_commit(*store->acquire("0"), {}).value());
}

TEST_F(Damage, ToOneQueuedRunIsReportedOnceAndHoldsUpNoOther) {
  open();
  for (const char* id : {"damaged", "whole"}) store->create({.id = id, .queue = "q"}, {});
  run_sql("UPDATE nexa_runs SET summary = x'00' WHERE number = 1");
  EXPECT_FAILURE(store->claim({"q"}, 1, 1), "damaged");
  EXPECT_EQ(store->claim({"q"}, 1, 1).at(0).record.origin.id, "whole");
}

TEST_F(Damage, PowerCutMayLoseOnlyWhatWasNotSynced) {
  in_killed_process([&] { commit(*create("a"), {.entries = first_entries(1)}); });
  const std::uintmax_t before_sync = fs::file_size(path + "-wal");
  in_killed_process([&] { store->post("a", {}); });
  const std::uintmax_t after_sync = fs::file_size(path + "-wal");
  in_killed_process([&] { commit(*store->acquire("a"), {.entries = {entry_number(1)}}); });
  const sqlite::Level level = sqlite::HighWaterMark(path + "-mark", sqlite::current_boot_id()).read().value();
  sqlite::HighWaterMark(path + "-mark", "an earlier boot").note_committed(level);

  fs::resize_file(path + "-wal", after_sync);
  in_killed_process([&] { store->acquire("a"); });
  fs::resize_file(path + "-wal", before_sync);
  EXPECT_FAILURE(open(), "damaged");
}

TEST_F(Damage, OlderCopyIsRefusedUntilTheMarkIsDeleted) {
  open();
  create("a");
  store.reset();
  const std::string backup = io::read_file(path, 1 << 24);
  open();
  create("b");
  store.reset();
  overwrite(path, backup);

  EXPECT_FAILURE(open(), "delete " + fs::canonical(path).string() + "-mark");
  EXPECT_FAILURE(open(), "older copy");
  fs::remove(path + "-mark");
  open();
  EXPECT_EQ(listed({}).size(), 1);
}

TEST_F(Damage, DeletingTheStoreIsNotDamage) {
  in_killed_process([&] { create("a"); });
  fs::remove(path);
  open();
  EXPECT_TRUE(listed({}).empty());
}

}  // namespace
}  // namespace nexa::journal
