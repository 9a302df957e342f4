#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "journal/listeners.h"
#include "journal/rules.h"
#include "journal/store.h"

namespace nexa::journal {
namespace {

using Records = std::map<std::string, Record, std::less<>>;

struct Run {
  RunRecord record;
  std::vector<StoredFile> sources;
  std::vector<Entry> entries;
  std::vector<Message> inbox;
  std::set<std::string> once_keys;
  bool owned = false;
  io::Callback listener;
};

void edit(const RecordEdits& edits, Records& records) {
  for (const std::string& key : edits.erased) records.erase(key);
  for (const Record& record : edits.put) records[record.key] = record;
}

std::optional<std::string> failure_of(const RecordEdits& edits) {
  try {
    check_keys(edits);
    return std::nullopt;
  } catch (const StoreFailure& failure) {
    return failure.what();
  }
}

class MemoryLease final : public Lease {
 public:
  MemoryLease(Run& run, Records& records) : run_(run), records_(records) { run_.owned = true; }
  ~MemoryLease() override {
    run_.owned = false;
    run_.listener = nullptr;
  }

  void commit(Commit commit, Done done) override {
    if (auto failure = failure_of(commit.records)) return done(std::move(failure));
    std::ranges::move(commit.entries, std::back_inserter(run_.entries));
    if (commit.summary) {
      run_.record.summary = std::move(*commit.summary);
    }
    for (const std::int64_t number : commit.messages_taken) {
      std::erase_if(run_.inbox, [number](const Message& message) { return message.number == number; });
    }
    if (!commit.sources.empty()) {
      run_.sources = std::move(commit.sources);
    }
    edit(commit.records, records_);
    done(std::nullopt);
  }

  std::vector<Message> inbox() override { return run_.inbox; }
  void on_message(io::Callback listener) override { run_.listener = std::move(listener); }

 private:
  Run& run_;
  Records& records_;
};

std::optional<std::int64_t> due_in(const std::vector<std::string>& queues, const Run& run) {
  const auto& [origin, summary] = run.record;
  if (origin.queue.empty() || std::ranges::find(queues, origin.queue) == queues.end()) return std::nullopt;
  return due_time(summary, !run.inbox.empty() && run.inbox.back().number > summary.last_message_seen);
}

RunRecord record_of(const Run& run) {
  RunRecord record = run.record;
  if (depends_on_owner(record.summary.status)) {
    record.summary.status = status_of_live_run(run.owned);
  }
  return record;
}

class MemoryStore final : public Store {
 public:
  std::unique_ptr<Lease> create(const RunOrigin& origin, const std::vector<StoredFile>& sources) override {
    return lease_on(add({origin, {.updated_us = origin.created_us}}, sources));
  }

  std::unique_ptr<Lease> acquire(std::string_view run_id) override {
    if (is_owned(run_id)) {
      throw_owned(run_id);
    }
    return lease_on(run_of(run_id));
  }

  bool is_owned(std::string_view run_id) override {
    const auto found = runs_.find(run_id);
    return found != runs_.end() && found->second.owned;
  }

  std::optional<RunRecord> find(std::string_view run_id) override {
    const auto found = runs_.find(run_id);
    return found != runs_.end() ? std::optional(record_of(found->second)) : std::nullopt;
  }

  std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit) override {
    std::vector<std::string> ids;
    for (auto run = runs_.lower_bound(prefix);
         run != runs_.end() && run->first.starts_with(prefix) && ids.size() < limit; ++run) {
      ids.push_back(run->first);
    }
    return ids;
  }

  std::vector<RunRecord> list(const RunFilter& filter) override {
    std::vector<RunRecord> records;
    auto run = oldest_first_.rbegin();
    if (!filter.older_than.empty()) {
      run = std::find_if(run, oldest_first_.rend(),
                         [&](const Run* newer) { return newer->record.origin.id == filter.older_than; });
      if (run != oldest_first_.rend()) ++run;
    }
    for (; run != oldest_first_.rend() && records.size() != filter.limit; ++run) {
      if (RunRecord record = record_of(**run); matches(filter, record)) {
        records.push_back(std::move(record));
      }
    }
    return records;
  }

  std::map<Status, std::size_t> count_by_status() override {
    std::map<Status, std::size_t> counts;
    for (const Run* run : oldest_first_) {
      const Status status = run->record.summary.status;
      ++counts[depends_on_owner(status) ? Status::Running : status];
    }
    return counts;
  }

  std::vector<Entry> entries(std::string_view run_id) override { return run_of(run_id).entries; }
  std::vector<StoredFile> sources(std::string_view run_id) override { return run_of(run_id).sources; }
  std::vector<Message> inbox(std::string_view run_id) override { return run_of(run_id).inbox; }

  bool post(std::string_view run_id, const Message& message) override {
    Run& run = run_of(run_id);
    if (!message.once_key.empty() && !run.once_keys.insert(message.once_key).second) {
      return false;
    }
    run.inbox.emplace_back(message).number = ++last_message_number_;
    if (run.listener) run.listener();
    queue_listeners_.call();
    return true;
  }

  std::vector<Claim> claim(const std::vector<std::string>& queues, std::int64_t now_us,
                           std::size_t limit) override {
    std::multimap<std::pair<Priority, std::int64_t>, Run*> in_order;
    for (Run* run : oldest_first_) {
      const std::optional<std::int64_t> due = due_in(queues, *run);
      if (due && *due <= now_us && !run->owned)
        in_order.emplace(std::pair(run->record.origin.priority, *due), run);
    }
    std::vector<Claim> claims;
    for (const auto& [place, run] : in_order) {
      if (claims.size() < limit) claims.push_back({record_of(*run), lease_on(*run)});
    }
    return claims;
  }

  std::optional<std::int64_t> next_due(const std::vector<std::string>& queues, std::int64_t now_us) override {
    std::optional<std::int64_t> first;
    for (const Run* run : oldest_first_) {
      const std::optional<std::int64_t> due = due_in(queues, *run);
      if (due > now_us && (!first || due < first)) first = due;
    }
    return first;
  }

  io::Pending watch_queues(io::Callback listener) override {
    return queue_listeners_.add(std::move(listener));
  }

  std::optional<Record> record(std::string_view key) override {
    const auto found = records_.find(key);
    return found != records_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::vector<Record> records(const RecordRange& range) override {
    std::vector<Record> found;
    for (auto item = records_.lower_bound(range.prefix);
         item != records_.end() && item->first.starts_with(range.prefix); ++item) {
      if (range.after.empty() ||
          (range.is_reversed ? item->first < range.after : item->first > range.after)) {
        found.push_back(item->second);
      }
    }
    if (range.is_reversed) std::ranges::reverse(found);
    found.resize(std::min(found.size(), range.limit.value_or(found.size())));
    return found;
  }

  std::size_t count_records(std::string_view prefix) override {
    return records({.prefix = std::string(prefix)}).size();
  }

  io::Pending change(Change change, std::function<void(ChangeResult)> done) override {
    ChangeResult result{.failure = failure_of(change.records)};
    result.is_made = !result.failure && can_be_made(
                                            change, [&](std::string_view key) { return record(key); },
                                            [&](std::string_view id) { return runs_.contains(id); });
    if (result.is_made) {
      edit(change.records, records_);
      for (const NewRun& run : change.runs) add({run.origin, run.summary}, *run.sources);
      if (!change.runs.empty()) queue_listeners_.call();
    }
    done(std::move(result));
    return nullptr;
  }

  std::size_t erase(const std::vector<std::string>& run_ids) override {
    const std::set<std::string_view> ids(run_ids.begin(), run_ids.end());
    return erase_runs([&](const RunRecord& run) {
      return ids.contains(run.origin.id) &&
             is_prunable(run.summary, std::numeric_limits<std::int64_t>::max());
    });
  }

  std::size_t prune(std::int64_t before_us) override {
    std::erase_if(records_, [&](const auto& item) {
      return item.second.expires_us != 0 && item.second.expires_us < before_us;
    });
    return erase_runs([&](const RunRecord& run) { return is_prunable(run.summary, before_us); });
  }

 private:
  Run& add(const RunRecord& record, const std::vector<StoredFile>& sources) {
    const auto [place, is_new] = runs_.try_emplace(record.origin.id, Run{record, sources});
    if (!is_new) {
      throw_id_taken(record.origin.id);
    }
    return *oldest_first_.emplace_back(&place->second);
  }

  std::unique_ptr<Lease> lease_on(Run& run) { return std::make_unique<MemoryLease>(run, records_); }

  std::size_t erase_runs(const std::function<bool(const RunRecord&)>& is_chosen) {
    const auto goes = [&](const Run& run) { return !run.owned && is_chosen(run.record); };
    std::erase_if(records_, [&](const auto& item) {
      const auto owner = runs_.find(item.second.run_id);
      return owner != runs_.end() && goes(owner->second);
    });
    std::erase_if(oldest_first_, [&](const Run* run) { return goes(*run); });
    return std::erase_if(runs_, [&](const auto& item) { return goes(item.second); });
  }

  Run& run_of(std::string_view run_id) {
    const auto found = runs_.find(run_id);
    if (found == runs_.end()) {
      throw_no_such_run(run_id);
    }
    return found->second;
  }

  std::map<std::string, Run, std::less<>> runs_;
  std::vector<Run*> oldest_first_;
  Records records_;
  Listeners queue_listeners_;
  std::int64_t last_message_number_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_memory_store() {
  return std::make_unique<MemoryStore>();
}

}  // namespace nexa::journal
