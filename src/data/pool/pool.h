#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "data/pool/worker.h"

namespace nexa::data {

// Lends workers, first come first served, and makes them as they are needed.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  // The worker goes back when the last copy does.
  using Loan = std::shared_ptr<Worker>;
  using Borrower = std::function<void(Loan)>;

  Pool(Address address, std::size_t size, io::Loop& loop, io::PostBox& post_box);

  // Calls back, perhaps before it returns. The loan is null if transactions have kept all the workers for the
  // whole of the busy timeout: such a one may be waiting for the very task that asks.
  void borrow(bool is_for_transaction, Borrower borrower);
  // After this, nothing is lent and nobody is called back.
  void shut_down();

 private:
  struct Waiter {
    bool is_for_transaction = false;
    Borrower borrower;
    io::Duration since{};
  };

  void lend();
  void watch_for_stall();

  Address address_;
  std::size_t size_;
  io::Loop& loop_;
  io::PostBox& post_box_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Worker*> idle_;
  std::deque<Waiter> waiters_;
  std::size_t transactions_ = 0;
  io::Duration last_loan_{};
  io::Pending stall_timer_;
  bool is_lending_ = false;
  bool is_shut_down_ = false;
};

}  // namespace nexa::data
