#include "data/pool/pool.h"

#include <algorithm>
#include <utility>

namespace nexa::data {
namespace {

constexpr std::chrono::milliseconds stall_interval{100};

}  // namespace

Pool::Pool(Address address, std::size_t size, io::Loop& loop, io::PostBox& post_box)
    : address_{std::move(address)}, size_{size}, loop_{loop}, post_box_{post_box} {}

void Pool::borrow(bool is_for_transaction, Borrower borrower) {
  if (is_shut_down_) return;
  waiters_.push_back({is_for_transaction, std::move(borrower), loop_.steady_time()});
  lend();
  if (!stall_timer_) watch_for_stall();
}

void Pool::lend() {
  // A borrower that has lost interest gives its loan back at once.
  if (std::exchange(is_lending_, true)) return;
  while (!waiters_.empty() && (!idle_.empty() || workers_.size() < size_)) {
    if (idle_.empty())
      idle_.push_back(workers_.emplace_back(std::make_unique<Worker>(address_, post_box_)).get());
    Worker* worker = idle_.back();
    idle_.pop_back();
    const Waiter waiter = std::move(waiters_.front());
    waiters_.pop_front();

    const std::size_t transactions = waiter.is_for_transaction ? 1 : 0;
    transactions_ += transactions;
    last_loan_ = loop_.steady_time();
    waiter.borrower(Loan{worker, [pool = shared_from_this(), transactions](Worker* returned) {
                           pool->transactions_ -= transactions;
                           pool->idle_.push_back(returned);
                           pool->lend();
                         }});
  }
  is_lending_ = false;
}

void Pool::watch_for_stall() {
  stall_timer_.reset();
  if (waiters_.empty()) return;
  stall_timer_ = loop_.after(stall_interval, [this] {
    const std::shared_ptr<Pool> kept = shared_from_this();
    while (!waiters_.empty() && transactions_ == size_ &&
           loop_.steady_time() - std::max(last_loan_, waiters_.front().since) >= busy_timeout) {
      const Waiter waiter = std::move(waiters_.front());
      waiters_.pop_front();
      waiter.borrower(nullptr);
    }
    watch_for_stall();
  });
}

void Pool::shut_down() {
  is_shut_down_ = true;
  stall_timer_.reset();
  const std::deque<Waiter> dropped = std::exchange(waiters_, {});
  for (const std::unique_ptr<Worker>& worker : workers_) worker->stop();
}

}  // namespace nexa::data
