#include "journal/postgres/leases.h"

#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "journal/rules.h"

namespace nexa::journal::postgres {

class Leases::Held final : public Lease {
 public:
  Held(Leases& leases, std::string run_id, OwnerId owner, JournalEnd journal, std::optional<NewRun> unstored)
      : leases_(leases),
        id_(std::move(run_id)),
        owner_(owner),
        journal_(journal),
        unstored_(std::move(unstored)) {
    leases_.held_[id_] = this;
  }

  ~Held() override {
    leases_.held_.erase(id_);
    if (!unstored_ || done_) leases_.writer_.release(id_, owner_);
  }

  void commit(Commit commit, Done done) override {
    try {
      check_keys(commit.records);
    } catch (const StoreFailure& failure) {
      return done(failure.what());
    }
    RunWrite run = unstored_ ? RunWrite::of_new(*unstored_, true) : RunWrite{.id = id_};
    JournalEnd end = journal_;
    run.place = end.length;
    if (!commit.entries.empty()) run.entries = end.seal_row(commit.entries);
    run.seal = end.seal;
    run.messages_taken = commit.messages_taken;
    if (commit.summary) run.summary = std::move(commit.summary);
    if (!commit.sources.empty()) {
      run.sources = std::make_shared<const std::vector<StoredFile>>(std::move(commit.sources));
    }
    Write write{.records = std::move(commit.records), .is_synced = commit.sync};
    write.runs.push_back(std::move(run));

    done_ = std::move(done);
    send(std::move(write), [end, taken = std::move(commit.messages_taken),
                            is_synced = commit.sync](Held& lease) {
      lease.journal_ = end;
      lease.unstored_.reset();
      const std::set<std::int64_t> numbers(taken.begin(), taken.end());
      std::erase_if(lease.inbox_, [&](const Message& message) { return numbers.contains(message.number); });
      is_synced ? lease.finish_when_secure() : lease.finish(std::nullopt);
    });
  }

  std::vector<Message> inbox() override {
    if (is_lost()) throw StoreFailure(lost_lease);
    // The run will be told again when the server is back.
    if (is_inbox_stale_ && !leases_.writer_.owner().is_cut_off()) {
      inbox_ = leases_.reader_.inbox(id_);
      is_inbox_stale_ = false;
    }
    return inbox_;
  }

  void on_message(io::Callback listener) override { listener_ = std::move(listener); }

  bool is_lost() const { return owner_ != any_owner && owner_ != leases_.writer_.owner().id(); }

  void alert() {
    is_inbox_stale_ = true;
    if (listener_) listener_();
  }

 private:
  void send(Write write, std::function<void(Held&)> stored) {
    leases_.writer_.write(std::move(write), owner_,
                          [weak = std::weak_ptr(self_), stored = std::move(stored)](const Outcome& outcome) {
                            const auto self = weak.lock();
                            if (!self) return;
                            if (outcome.failure) return (*self)->finish(outcome.failure);
                            (*self)->owner_ = outcome.owner;
                            stored(**self);
                          });
  }

  // A write begins on this word, so a process that was frozen since the commit must first prove its lease.
  void finish_when_secure() {
    if (leases_.writer_.owner().is_secure(owner_)) return finish(std::nullopt);
    send({}, &Held::finish_when_secure);
  }

  void finish(std::optional<std::string> failure) { std::exchange(done_, nullptr)(std::move(failure)); }

  Leases& leases_;
  const std::string id_;
  // `any_owner` until the run is stored.
  OwnerId owner_;
  JournalEnd journal_;
  std::optional<NewRun> unstored_;
  // Null unless a commit is under way.
  Done done_;

  std::vector<Message> inbox_;
  bool is_inbox_stale_ = false;
  io::Callback listener_;
  // Answers that come after the lease has ended find this gone.
  std::shared_ptr<Held*> self_ = std::make_shared<Held*>(this);
};

std::unique_ptr<Lease> Leases::lend(const std::string& run_id, OwnerId owner, JournalEnd journal,
                                    bool may_have_messages) {
  auto lease = std::make_unique<Held>(*this, run_id, owner, journal, std::nullopt);
  if (may_have_messages) lease->alert();
  return lease;
}

std::unique_ptr<Lease> Leases::lend(NewRun run) {
  const std::string id = run.origin.id;
  return std::make_unique<Held>(*this, id, any_owner, JournalEnd::of_new(id), std::move(run));
}

void Leases::note_message(std::string_view run_id) {
  if (const auto found = held_.find(run_id); found != held_.end()) found->second->alert();
}

void Leases::note_loss() {
  for (const auto& [id, lease] : held_) {
    if (lease->is_lost()) lease->alert();
  }
}

}  // namespace nexa::journal::postgres
