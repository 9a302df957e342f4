#include "run/recorder.h"

#include "run/payload.h"
#include "run/report.h"

namespace nexa::run {
namespace {

// A run that only reads the clock needs no store, until its observations would pile up in memory.
constexpr std::size_t most_unstored_observations = 100'000;

}  // namespace

Recorder::Recorder(std::unique_ptr<journal::Lease> lease, std::size_t entry_count,
                   const journal::RunSummary& summary, std::vector<journal::StoredFile> new_sources)
    : lease_{std::move(lease)},
      batch_{.sources = std::move(new_sources)},
      entry_count_{entry_count},
      began_write_{summary.began_write} {
  // Such an item is listed only once its entry is synced.
  for (const PendingItem& item : read_report(summary).pending) {
    if (item.is_answered_by_id()) synced_count_ = std::stoul(item.id);
  }
}

std::size_t Recorder::append(journal::Entry entry) {
  has_effect_ |= is_opening(entry.kind) || batch_.entries.size() >= most_unstored_observations;
  began_write_ |= entry.kind == journal::EntryKind::Intent;
  batch_.entries.push_back(std::move(entry));
  return ++entry_count_;
}

void Recorder::set_summary(journal::RunSummary summary) {
  summary.began_write = began_write_;
  batch_.summary = std::move(summary);
}

void Recorder::on_message(io::Callback listener) {
  listener_ = std::move(listener);
  if (lease_) lease_->on_message(listener_);
}

std::vector<journal::Message> Recorder::inbox() const {
  return lease_ ? lease_->inbox() : std::vector<journal::Message>{};
}

void Recorder::commit(bool sync, journal::Lease::Done done) {
  if (!lease_) {
    lease_ = enrol_();
    lease_->on_message(listener_);
  }
  batch_.sync = sync;
  if (sync) synced_count_ = entry_count_;
  lease_->commit(std::exchange(batch_, {}), std::move(done));
}

}  // namespace nexa::run
