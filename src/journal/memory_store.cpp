#include <algorithm>
#include <map>
#include <set>

#include "journal/rules.h"
#include "journal/store.h"

namespace nexa::journal {
namespace {

struct Run {
  RunRecord record;
  std::vector<StoredFile> sources;
  std::vector<Entry> entries;
  std::vector<Message> inbox;
  std::set<std::string> once_keys;
  bool owned = false;
};

class MemoryLease final : public Lease {
 public:
  explicit MemoryLease(Run& run) : run_(run) { run_.owned = true; }
  ~MemoryLease() override { run_.owned = false; }

  void commit(Commit commit, Done done) override {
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
    done(std::nullopt);
  }

  std::vector<Message> inbox() override { return run_.inbox; }

 private:
  Run& run_;
};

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
    const auto [place, is_new] =
        runs_.try_emplace(origin.id, Run{{origin, {.updated_us = origin.created_us}}, sources});
    if (!is_new) {
      throw_id_taken(origin.id);
    }
    oldest_first_.push_back(&place->second);
    return std::make_unique<MemoryLease>(place->second);
  }

  std::unique_ptr<Lease> acquire(std::string_view run_id) override {
    if (is_owned(run_id)) {
      throw_owned(run_id);
    }
    return std::make_unique<MemoryLease>(run_of(run_id));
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
    for (auto run = oldest_first_.rbegin(); run != oldest_first_.rend() && records.size() != filter.limit;
         ++run) {
      if (RunRecord record = record_of(**run); matches(filter, record)) {
        records.push_back(std::move(record));
      }
    }
    return records;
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
    return true;
  }

  std::size_t prune(std::int64_t before_us) override {
    const auto is_due = [before_us](const Run& run) {
      return !run.owned && is_prunable(run.record.summary, before_us);
    };
    std::erase_if(oldest_first_, [&](const Run* run) { return is_due(*run); });
    return std::erase_if(runs_, [&](const auto& item) { return is_due(item.second); });
  }

 private:
  Run& run_of(std::string_view run_id) {
    const auto found = runs_.find(run_id);
    if (found == runs_.end()) {
      throw_no_such_run(run_id);
    }
    return found->second;
  }

  std::map<std::string, Run, std::less<>> runs_;
  std::vector<const Run*> oldest_first_;
  std::int64_t last_message_number_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_memory_store() {
  return std::make_unique<MemoryStore>();
}

}  // namespace nexa::journal
