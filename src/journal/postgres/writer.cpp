#include "journal/postgres/writer.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>
#include <vector>

namespace nexa::journal::postgres {
namespace {

constexpr io::Duration release_interval = std::chrono::seconds(1);

}  // namespace

Writer::Writer(std::string url, io::Duration lease, io::EventLoop& loop,
               std::function<void(const News&)> hear)
    : owner_(std::move(url), lease),
      hear_(std::make_shared<std::function<void(const News&)>>(std::move(hear))),
      post_box_(loop) {}

Writer::~Writer() {
  if (!thread_.joinable()) return;
  owner_.hurry();
  jobs_.put({});
  thread_.join();
}

void Writer::write(Write write, OwnerId owner, Done done) {
  submit({std::move(write), owner, [this, done = std::move(done)](Outcome outcome) {
            tell([done, outcome = std::move(outcome)] { done(outcome); });
          }});
}

void Writer::release(const std::string& run_id, OwnerId owner) {
  std::unique_lock lock{mutex_};
  const auto place = releasing_.insert(run_id);
  lock.unlock();
  submit({Write{.released = run_id}, owner, [this, place](const Outcome&) {
            const std::scoped_lock erasing{mutex_};
            releasing_.erase(place);
            released_.notify_all();
          }});
}

Outcome Writer::perform(std::variant<Write, Step> work) {
  const auto promise = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> future = promise->get_future();
  submit(
      {std::move(work), any_owner, [promise](Outcome outcome) { promise->set_value(std::move(outcome)); }});
  Outcome outcome = future.get();
  if (outcome.failure) throw StoreFailure(*outcome.failure);
  return outcome;
}

void Writer::wait_for_release(std::string_view run_id) {
  std::unique_lock lock{mutex_};
  released_.wait(lock, [&] { return !releasing_.contains(run_id); });
}

void Writer::wait_for_releases() {
  std::unique_lock lock{mutex_};
  released_.wait(lock, [&] { return releasing_.empty(); });
}

void Writer::listen_to_queues() {
  owner_.listen_to_queues();
  submit({Write{}, any_owner, [](const Outcome&) {}});
}

void Writer::submit(Job job) {
  jobs_.put(std::move(job));
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
}

void Writer::work() {
  while (true) {
    std::vector<Job> jobs = jobs_.take();
    const bool is_last_round = !jobs.empty() && !jobs.back().finish;
    if (is_last_round) jobs.pop_back();
    for (std::span rest = jobs; !rest.empty();) rest = rest.subspan(do_first(rest));
    if (is_last_round) break;

    release_again();
    News news = owner_.keep_up();
    if (news.is_lease_lost || news.have_queues_changed || !news.runs_with_messages.empty()) {
      tell([this, news = std::move(news)] { (*hear_)(news); });
    }
    owner_.wait(jobs_.descriptor());
  }
  owner_.leave();
}

// Otherwise those runs would stay with this process, which has forgotten them, for as long as it lives.
void Writer::release_again() {
  if (refused_releases_.empty() || time_since_boot() < next_release_) return;
  std::vector<Job> jobs = std::exchange(refused_releases_, {});
  for (std::span rest = jobs; !rest.empty();) rest = rest.subspan(do_first(rest));
  next_release_ = time_since_boot() + release_interval;
}

// Does as many of the first jobs as can share a step, and counts them.
std::size_t Writer::do_first(std::span<Job> jobs) {
  const auto is_stale = [this](const Job& job) { return job.owner != any_owner && job.owner != owner_.id(); };
  if (is_stale(jobs.front())) {
    jobs.front().finish({.failure = lost_lease});
    return 1;
  }

  Batch batch;
  std::size_t count = 0;
  for (; count < jobs.size() && !is_stale(jobs[count]); ++count) {
    const Write* write = std::get_if<Write>(&jobs[count].work);
    if (write == nullptr || !batch.add(*write)) break;
  }
  const bool is_batch = count > 0;
  jobs = jobs.first(std::max<std::size_t>(count, 1));
  const Step step = is_batch ? batch.step() : std::get<Step>(jobs.front().work);
  Outcome outcome = owner_.take(step);

  if (outcome.is_untaken && jobs.size() > 1) {
    // So that one run's trouble is its own.
    for (std::size_t index = 0; index < jobs.size(); ++index) do_first(jobs.subspan(index, 1));
    return jobs.size();
  }
  if (outcome.is_untaken && jobs.front().owner == any_owner && outcome.owner != owner_.id()) {
    outcome = owner_.take(step);
  }

  if (const Job& job = jobs.front(); outcome.is_untaken && is_batch && job.owner == owner_.id()) {
    if (std::get<Write>(job.work).released)
      refused_releases_.push_back({job.work, job.owner, [](const Outcome&) {}});
  }

  const std::string answers = is_batch ? std::exchange(outcome.answer, {}) : "";
  std::size_t changes = 0;
  for (Job& job : jobs) {
    Outcome own = outcome;
    if (is_batch && !own.failure && std::get<Write>(job.work).is_change) own.answer = answers.at(changes++);
    job.finish(std::move(own));
  }
  return jobs.size();
}

void Writer::tell(io::Callback callback) {
  post_box_.post([open = std::weak_ptr(hear_), callback = std::move(callback)] {
    if (!open.expired()) callback();
  });
}

}  // namespace nexa::journal::postgres
