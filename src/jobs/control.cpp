#include "jobs/control.h"

#include <fmt/core.h>

#include "jobs/stay.h"

namespace nexa::jobs {
namespace {

using journal::Lease;

// The run of a dead job is owned only while its last owner lets go of it.
constexpr io::Duration owner_patience = std::chrono::milliseconds{20};

// Carries an order out under the run's lease.
class Amendment final : public io::Activity {
 public:
  Amendment(Order order, Ruled done) : order_{std::move(order)}, done_{std::move(done)} {}

  void cancel(const run::Secrets& secrets) {
    if (!take_hold() || is_finished(stay_->job.status)) return rule({});
    const Job& job = stay_->job;
    const journal::RunSummary summary = stored_summary();
    if (lease_ && job.awaits_attempt())
      return commit({.summary = cancelled_summary(summary, order_.signature.at.count())});

    // A second cancellation would abandon the cleanup.
    if (run::read_report(summary).stop_reason.empty()) {
      journal::Message message = run::make_cancellation(order_.signature, secrets);
      message.once_key = fmt::format("cancel {}", job.life);
      order_.store.post(job.id, message);
    }
    rule({.is_granted = true, .needs_resume = lease_ != nullptr});
  }

  void retry() {
    if (!take_hold() || stay_->job.status != Status::Dead) return rule({});
    if (!lease_) return retry_later();
    const run::History history{order_.store.entries(order_.job_id)};
    const std::int64_t now_us = order_.signature.at.count();
    std::vector<journal::Entry> entries;
    try {
      entries = reopen(stay_->job, history, order_.signature);
    } catch (const run::Fault&) {
      return rule({});
    }
    commit({.entries = std::move(entries), .summary = queued_summary(stored_summary(), now_us, now_us)});
  }

 private:
  // Reads the job, under its lease if that can be had. False if the order is for no such job.
  bool take_hold() {
    if (!find_job(order_.store, order_.job_id)) return false;
    try {
      lease_ = order_.store.acquire(order_.job_id);
    } catch (const journal::Conflict&) {
      lease_.reset();
    }
    std::optional<Job> job = find_job(order_.store, order_.job_id);
    if (!job || job->life != order_.life) return false;
    stay_ = std::make_shared<Stay>(Stay{.job = std::move(*job)});
    if (lease_) lease_ = keep_in_step(std::move(lease_), order_.store, stay_);
    return true;
  }

  journal::RunSummary stored_summary() const {
    return order_.store.find(order_.job_id).value_or(journal::RunRecord{}).summary;
  }

  void retry_later() {
    waiting_ = order_.loop.after(owner_patience, [this] {
      try {
        retry();
      } catch (const journal::StoreFailure& failure) {
        rule({.failure = failure.what()});
      }
    });
  }

  void commit(journal::Commit commit) {
    commit.sync = true;
    lease_->commit(std::move(commit), [this](const std::optional<std::string>& failure) {
      // The lease is let go of only once its own call has returned.
      waiting_ = order_.loop.defer([this, failure] { rule({.is_granted = !failure, .failure = failure}); });
    });
  }

  void rule(Ruling ruling) {
    lease_.reset();
    const Ruled done = std::move(done_);
    done(std::move(ruling));
  }

  Order order_;
  Ruled done_;
  std::shared_ptr<Stay> stay_;
  std::unique_ptr<Lease> lease_;
  io::Pending waiting_;
};

}  // namespace

io::Pending cancel_job(const Order& order, const run::Secrets& secrets, Ruled done) {
  auto amendment = std::make_unique<Amendment>(order, std::move(done));
  amendment->cancel(secrets);
  return amendment;
}

io::Pending retry_job(const Order& order, Ruled done) {
  auto amendment = std::make_unique<Amendment>(order, std::move(done));
  amendment->retry();
  return amendment;
}

}  // namespace nexa::jobs
