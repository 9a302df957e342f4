#include "disk.h"

#include <algorithm>

#include "journal/rules.h"
#include "run/payload.h"

namespace nexa::simulator {
namespace {

using journal::Entry;
using journal::EntryKind;
using namespace std::chrono_literals;

void swap_neighbouring_outcomes(std::vector<Entry>& entries) {
  const auto first = std::ranges::adjacent_find(entries, [](const Entry& left, const Entry& right) {
    return run::is_outcome(left.kind) && run::is_outcome(right.kind);
  });
  if (first != entries.end()) std::iter_swap(first, first + 1);
}

}  // namespace

class Disk::Lease final : public journal::Lease {
 public:
  explicit Lease(Disk& disk) : disk_{disk} {
    if (std::exchange(disk.is_owned_, true)) journal::throw_owned(disk.record().origin.id);
  }
  ~Lease() override {
    disk_.is_owned_ = false;
    disk_.listener_ = nullptr;
  }

  void commit(journal::Commit commit, Done done) override {
    if (!passes(Moment::BeforeCommit, done)) return;
    const bool syncs = commit.sync && disk_.sabotage_ != Sabotage::IgnoresSync;
    disk_.apply(std::move(commit));
    if (!passes(Moment::AfterCommit, done)) return;

    const auto finish = [this, syncs, done = std::move(done)] {
      if (syncs) disk_.unsynced_.clear();
      disk_.fate_at(Moment::AfterSync);
      done(std::nullopt);
    };
    if (syncs || disk_.random_.one_in(8)) {
      finishing_ = disk_.loop_.after(disk_.random_.up_to(syncs ? 20ms : 2ms), finish);
    } else {
      finish();
    }
  }

  std::vector<journal::Message> inbox() override { return disk_.inbox_; }
  void on_message(io::Callback listener) override { disk_.listener_ = std::move(listener); }

 private:
  bool passes(Moment moment, const Done& done) const {
    const Fate fate = disk_.fate_at(moment);
    if (fate == Fate::Fails) done("the disk is full");
    return fate == Fate::GoesOn;
  }

  Disk& disk_;
  io::Pending finishing_;
};

void Disk::apply(journal::Commit commit) {
  unsynced_.push_back({entries_.size(), record_->summary, inbox_});
  std::ranges::move(commit.entries, std::back_inserter(entries_));
  for (const std::int64_t number : commit.messages_taken) {
    std::erase_if(inbox_, [&](const journal::Message& message) { return message.number == number; });
  }
  if (!commit.summary) return;
  record_->summary = std::move(*commit.summary);
  on_summary();
}

void Disk::lose_power() {
  if (unsynced_.empty()) return;
  Undo& undo = unsynced_[random_.one_in(2) ? 0 : random_.below(unsynced_.size())];
  entries_.resize(undo.entry_count);
  inbox_ = std::move(undo.inbox);
  if (undo.summary) {
    record_->summary = std::move(*undo.summary);
  } else {
    record_.reset();
  }
  unsynced_.clear();
}

std::size_t Disk::synced_entry_count() const {
  return unsynced_.empty() ? entries_.size() : unsynced_.front().entry_count;
}

std::unique_ptr<journal::Lease> Disk::create(const journal::RunOrigin& origin,
                                             const std::vector<journal::StoredFile>& sources) {
  if (record_) journal::throw_id_taken(origin.id);
  unsynced_.emplace_back();
  record_ = {origin, {.updated_us = origin.created_us}};
  sources_ = sources;
  return std::make_unique<Lease>(*this);
}

std::unique_ptr<journal::Lease> Disk::acquire(std::string_view /*run_id*/) {
  if (sabotage_ == Sabotage::DropsTrailingIntent && !entries_.empty() &&
      entries_.back().kind == EntryKind::Intent) {
    entries_.pop_back();
    unsynced_.clear();
  }
  return std::make_unique<Lease>(*this);
}

std::optional<journal::RunRecord> Disk::find(std::string_view /*run_id*/) {
  std::optional<journal::RunRecord> found = record_;
  if (found && journal::depends_on_owner(found->summary.status)) {
    found->summary.status = journal::status_of_live_run(is_owned_);
  }
  return found;
}

std::vector<Entry> Disk::entries(std::string_view /*run_id*/) {
  std::vector<Entry> entries = entries_;
  if (sabotage_ == Sabotage::SwapsOutcomes) swap_neighbouring_outcomes(entries);
  return entries;
}

bool Disk::post(std::string_view /*run_id*/, const journal::Message& message) {
  if (!message.once_key.empty() && !once_keys_.insert(message.once_key).second) return false;
  inbox_.emplace_back(message).number = ++message_count_;
  unsynced_.clear();
  announcing_ = loop_.after(random_.up_to(200ms), [this] {
    if (listener_) listener_();
  });
  return true;
}

std::vector<const Entry*> standing_entries(const std::vector<Entry>& journal) {
  std::vector<const Entry*> standing;
  standing.reserve(journal.size());
  for (const Entry& entry : journal) {
    if (entry.kind != EntryKind::Rewound) {
      standing.push_back(&entry);
      continue;
    }
    const Entry* cut = journal.data() + run::integer_member(run::peek_payload(entry), "to") - 1;
    std::erase_if(standing,
                  [&](const Entry* earlier) { return earlier >= cut || earlier->kind == EntryKind::Held; });
  }
  return standing;
}

}  // namespace nexa::simulator
