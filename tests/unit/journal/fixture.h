#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "io/digest.h"
#include "io/event_loop.h"
#include "journal/store.h"

namespace nexa::journal {

inline Entry entry_number(int number) {
  return {.kind = EntryKind::Succeeded,
          .effect_id = "1." + std::to_string(number),
          .name = number % 2 == 0 ? "model.request" : "http.post",
          .fingerprint = io::hash64(std::to_string(number)),
          .payload = std::string(150, static_cast<char>('a' + (number % 26))),
          .location = {"/home/someone/projects/refund_desk/refund_desk.nx", 12, 5},
          .wall_time_us = 1'800'000'000'000'000 + (number * 1000LL),
          .active_time_us = number * 900LL};
}

inline std::vector<Entry> first_entries(int count) {
  std::vector<Entry> entries;
  entries.reserve(count);
  for (int number = 0; number < count; ++number) {
    entries.push_back(entry_number(number));
  }
  return entries;
}

class StoreFixture : public testing::Test {
 protected:
  ~StoreFixture() override {
    store.reset();
    std::filesystem::remove_all(folder);
  }

  void open() {
    store.reset();
    store = open_sqlite_store(path, loop);
  }

  std::unique_ptr<Lease> create(const std::string& id, const std::string& program = "/a.nx") {
    return store->create({id, "nonce", program, "/folder", "{}", 5}, {{program, "flow main {}"}});
  }

  std::optional<std::string> try_commit(Lease& lease, Commit commit) {
    std::optional<std::optional<std::string>> outcome;
    lease.commit(std::move(commit),
                 [&](std::optional<std::string> failure) { outcome.emplace(std::move(failure)); });
    loop.run_until([&] { return outcome.has_value(); });
    return outcome.value();
  }

  void commit(Lease& lease, Commit commit) { EXPECT_EQ(try_commit(lease, std::move(commit)), std::nullopt); }

  void commit_one_by_one(Lease& lease, int count) {
    for (const Entry& entry : first_entries(count)) {
      commit(lease, {.entries = {entry}});
    }
  }

  std::vector<std::string> listed(const RunFilter& filter) {
    std::vector<std::string> ids;
    for (const RunRecord& record : store->list(filter)) {
      ids.push_back(record.origin.id);
    }
    return ids;
  }

  std::string folder = testing::TempDir() + "nexa-journal-" + io::random_hex(8);
  std::string path = folder + "/.nexa/store.sqlite3";
  io::EventLoop loop;
  std::unique_ptr<Store> store;
};

}  // namespace nexa::journal
