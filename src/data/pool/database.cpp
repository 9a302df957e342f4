#include "data/pool/database.h"

#include <utility>

#include "io/digest.h"

namespace nexa::data {
namespace {

constexpr std::size_t marks_in_one_deletion = 256;

}  // namespace

void run_on(Pool::Loan loan, Database::Work work, Database::Done done, const Abandonment& abandonment) {
  if (abandonment && *abandonment) return;
  if (!loan) return done({Reply::Kind::Failed, std::string{locked_out}});
  auto reply = std::make_shared<Reply>();
  Worker& worker = *loan;
  worker.submit([reply, work = std::move(work)](Link& link) { *reply = work(link); },
                [reply, abandonment, loan = std::move(loan), done = std::move(done)] {
                  if (!abandonment || !*abandonment) done(*reply);
                },
                abandonment);
}

void run_on(Pool& pool, Database::Work work, Database::Done done, Abandonment abandonment) {
  pool.borrow(false, [work = std::move(work), done = std::move(done),
                      abandonment = std::move(abandonment)](Pool::Loan loan) mutable {
    run_on(std::move(loan), std::move(work), std::move(done), abandonment);
  });
}

Database::Database(Address address, Pools pools)
    : address_{std::move(address)}, pools_{std::move(pools)}, identity_{io::random_hex(8)} {}

void Database::write(Write write, Done done) {
  // PostgreSQL shares syncs between connections by itself, and memory has none.
  const bool may_share = address_.engine == Engine::Sqlite && !address_.is_memory() && !write.is_bare;
  std::shared_ptr<Batch> batch = batch_.lock();
  const bool is_new = !may_share || !batch || batch->has_left;
  if (is_new) batch = std::make_shared<Batch>();
  batch->writes.push_back(std::move(write));
  batch->callbacks.push_back(std::move(done));
  if (!is_new) return;

  if (may_share) batch_ = batch;
  pools_.writes->borrow(false, [batch](Pool::Loan loan) {
    batch->has_left = true;
    auto replies = std::make_shared<std::vector<Reply>>();
    run_on(
        std::move(loan),
        [replies, writes = std::move(batch->writes)](Link& link) {
          *replies = run_writes(link, writes);
          return Reply{};
        },
        [replies, batch](const Reply& refusal) {
          replies->resize(batch->callbacks.size(), refusal);
          for (std::size_t index = 0; index < replies->size(); ++index)
            batch->callbacks[index]((*replies)[index]);
        });
  });
}

void Database::forget(std::string mark) {
  spent_marks_.push_back(std::move(mark));
  if (spent_marks_.size() >= marks_in_one_deletion) delete_spent_marks();
}

void Database::delete_spent_marks() {
  if (spent_marks_.empty()) return;
  run_on(
      *pools_.writes,
      [marks = std::exchange(spent_marks_, {})](Link& link) {
        delete_marks(link, marks);
        return Reply{};
      },
      [](const Reply&) {});
}

}  // namespace nexa::data
