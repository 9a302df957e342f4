#include <algorithm>
#include <chrono>
#include <limits>
#include <set>
#include <thread>
#include <utility>

#include "io/digest.h"
#include "journal/listeners.h"
#include "journal/postgres/leases.h"
#include "journal/postgres_store.h"
#include "journal/rules.h"
#include "support/text.h"

namespace nexa::journal::postgres {
namespace {

constexpr io::Duration roll_call_interval = std::chrono::milliseconds(100);
constexpr std::string_view change_is_made = "\1";

// Keeps the caller's callback on the loop's thread.
struct Changing final : io::Activity {
  std::shared_ptr<std::function<void(ChangeResult)>> done;
};

class PostgresStore final : public Store {
 public:
  PostgresStore(const std::string& url, io::EventLoop& loop, io::Duration lease)
      : url_(url), reader_(url), writer_(url, lease, loop, [this](const News& news) { hear(news); }) {}

  std::unique_ptr<Lease> create(const RunOrigin& origin, const std::vector<StoredFile>& sources) override {
    NewRun run{
        origin, std::make_shared<const std::vector<StoredFile>>(sources), {.updated_us = origin.created_us}};
    const Outcome outcome =
        writer_.perform(Write{.is_change = true, .runs = {RunWrite::of_new(std::move(run), true)}});
    if (outcome.answer != change_is_made) throw_id_taken(origin.id);
    return leases_.lend(origin.id, outcome.owner, JournalEnd::of_new(origin.id), false);
  }

  std::unique_ptr<Lease> create_lazily(NewRun run) override { return leases_.lend(std::move(run)); }

  std::unique_ptr<Lease> acquire(std::string_view run_id) override {
    if (leases_.has(run_id)) throw_owned(run_id);
    const Step step{.procedure = "nexa_acquire", .arguments = {bytes(run_id)}};
    Outcome outcome = writer_.perform(step);
    // Within a second, an owner that is missed has either come back or been dismissed.
    for (const io::Duration start = time_since_boot();
         outcome.answer == "missed" && time_since_boot() - start < patience;) {
      std::this_thread::sleep_for(roll_call_interval);
      outcome = writer_.perform(step);
    }
    if (outcome.answer == "missing") throw_no_such_run(run_id);
    if (outcome.answer != "taken") throw_owned(run_id);
    std::vector<Claim> taken = take_in_hand({std::string(run_id)}, outcome.owner);
    if (taken.empty()) throw_no_such_run(run_id);
    return std::move(taken.front().lease);
  }

  bool is_owned(std::string_view run_id) override {
    const std::optional<RunRow> row = row_of(run_id);
    return row && row->is_owned;
  }

  std::optional<RunRecord> find(std::string_view run_id) override {
    std::optional<RunRow> row = row_of(run_id);
    return row ? std::optional(std::move(row->record)) : std::nullopt;
  }

  std::vector<std::string> ids_starting_with(std::string_view prefix, std::size_t limit) override {
    return reader_.ids_starting_with(prefix, limit);
  }

  std::vector<RunRecord> list(const RunFilter& filter) override {
    writer_.wait_for_releases();
    std::vector<RunRecord> records;
    for (RunRow& row : reader_.runs(filter)) records.push_back(std::move(row.record));
    return records;
  }

  std::map<Status, std::size_t> count_by_status() override { return reader_.count_by_status(); }

  std::vector<Entry> entries(std::string_view run_id) override { return reader_for(run_id).entries(run_id); }
  std::vector<StoredFile> sources(std::string_view run_id) override {
    return reader_for(run_id).sources(run_id);
  }
  std::vector<Message> inbox(std::string_view run_id) override { return reader_for(run_id).inbox(run_id); }

  bool post(std::string_view run_id, const Message& message) override {
    const auto once =
        message.once_key.empty() ? std::nullopt : std::optional(io::sha256_hex(message.once_key));
    const Outcome outcome =
        writer_.perform(Step{.procedure = "nexa_post",
                             .arguments = {bytes(run_id), text(once), bytes(seal_message(run_id, message))}});
    if (outcome.answer == "missing") throw_no_such_run(run_id);
    leases_.note_message(run_id);
    return outcome.answer == "posted";
  }

  std::vector<Claim> claim(const std::vector<std::string>& queues, std::int64_t now_us,
                           std::size_t limit) override {
    refuse_if_cut_off();
    const Outcome outcome = writer_.perform(Step{
        .procedure = "nexa_claim", .arguments = {queue_hashes(queues), integer(now_us), row_limit(limit)}});
    std::vector<std::string> ids;
    for (const std::string_view id : split(outcome.answer, {"\0", 1})) {
      if (leases_.has(id)) {
        // It lost that lease, and has yet to stop what it was doing under it.
        writer_.release(std::string(id), outcome.owner);
      } else if (!id.empty()) {
        ids.emplace_back(id);
      }
    }
    return take_in_hand(ids, outcome.owner);
  }

  std::optional<std::int64_t> next_due(const std::vector<std::string>& queues, std::int64_t now_us) override {
    refuse_if_cut_off();
    return reader_.next_due(queues, now_us);
  }

  io::Pending watch_queues(io::Callback listener) override {
    writer_.listen_to_queues();
    return queue_listeners_.add(std::move(listener));
  }

  std::optional<Record> record(std::string_view key) override { return reader_.record(key); }
  std::vector<Record> records(const RecordRange& range) override { return reader_.records(range); }
  std::size_t count_records(std::string_view prefix) override { return reader_.count_records(prefix); }

  io::Pending change(Change change, std::function<void(ChangeResult)> done) override {
    try {
      check_keys(change.records);
    } catch (const StoreFailure& failure) {
      done({.failure = failure.what()});
      return nullptr;
    }
    Write write{
        .is_change = true, .expected = std::move(change.expected), .records = std::move(change.records)};
    std::set<std::string> ids;
    for (NewRun& run : change.runs) {
      if (!ids.insert(run.origin.id).second) {
        done({});
        return nullptr;
      }
      write.runs.push_back(RunWrite::of_new(std::move(run), false));
    }
    auto changing = std::make_unique<Changing>();
    changing->done = std::make_shared<std::function<void(ChangeResult)>>(std::move(done));
    writer_.write(std::move(write), any_owner,
                  [weak = std::weak_ptr(changing->done)](const Outcome& outcome) {
                    if (const auto done = weak.lock())
                      (*done)({outcome.answer == change_is_made, outcome.failure});
                  });
    return changing;
  }

  std::size_t erase(const std::vector<std::string>& run_ids) override {
    for (const std::string& id : run_ids) writer_.wait_for_release(id);
    return reader_.erase(run_ids, std::numeric_limits<std::int64_t>::max());
  }

  std::size_t prune(std::int64_t before_us) override {
    writer_.wait_for_releases();
    return reader_.prune(before_us);
  }

 private:
  // A worker asks again by itself, and must not keep its runs waiting meanwhile.
  void refuse_if_cut_off() const {
    if (writer_.owner().is_cut_off())
      throw StoreFailure(describe_failure(url_, "its server cannot be reached"));
  }

  Reader& reader_for(std::string_view run_id) {
    writer_.wait_for_release(run_id);
    return reader_;
  }

  std::optional<RunRow> row_of(std::string_view run_id) {
    std::vector<RunRow> rows = reader_for(run_id).runs(std::vector{std::string(run_id)});
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }

  // For runs that `owner` has just taken.
  std::vector<Claim> take_in_hand(const std::vector<std::string>& ids, OwnerId owner) {
    if (ids.empty()) return {};
    std::vector<RunRow> rows;
    try {
      rows = reader_.runs(ids);
    } catch (const DamagedRun& damaged) {
      // Keeping that one lets the rest of its queue be claimed.
      for (const std::string& id : ids) {
        if (id != damaged.run_id()) writer_.release(id, owner);
      }
      throw;
    } catch (const StoreFailure&) {
      for (const std::string& id : ids) writer_.release(id, owner);
      throw;
    }
    std::vector<Claim> claims;
    for (RunRow& row : rows) {
      std::unique_ptr<Lease> lease =
          leases_.lend(row.record.origin.id, owner, row.journal, row.has_had_message);
      // As it was found.
      if (row.record.summary.status == Status::Running) row.record.summary.status = Status::Interrupted;
      claims.push_back({std::move(row.record), std::move(lease)});
    }
    return claims;
  }

  void hear(const News& news) {
    if (news.is_lease_lost) leases_.note_loss();
    for (const std::string& id : news.runs_with_messages) leases_.note_message(id);
    if (news.have_queues_changed) queue_listeners_.call();
  }

  std::string url_;
  Reader reader_;
  Writer writer_;
  Leases leases_{reader_, writer_};
  Listeners queue_listeners_;
};

}  // namespace
}  // namespace nexa::journal::postgres

namespace nexa::journal {

std::unique_ptr<Store> open_postgres_store(const std::string& url, io::EventLoop& loop, io::Duration lease) {
  return std::make_unique<postgres::PostgresStore>(url, loop, lease);
}

}  // namespace nexa::journal
