#include "data/stay.h"

#include "data/transaction.h"
#include "run/boundary.h"
#include "run/farewells.h"

namespace nexa::data {

Stay& Stay::of(run::Task& task) {
  Stay& stay = task.attachments().get<Stay>();
  if (!stay.run_key_.empty()) return stay;

  stay.run_key_ = task.boundary().key_for({});
  run::Farewells& farewells = task.attachments().get<run::Farewells>();
  farewells.due.emplace_back([&stay, &farewells](const io::Callback& done) {
    stay.end_transactions();
    if (farewells.recorded_status) forget(std::move(stay.recorded_marks));
    if (farewells.recorded_status == journal::Status::Completed) {
      for (const std::shared_ptr<Database>& memory : stay.memories_)
        memory->writes_by_run.erase(stay.run_key_);
    }
    done();
    return io::Pending{};
  });
  return stay;
}

void Stay::forget(Marks marks) {
  for (auto& [database, mark] : marks) database->forget(std::move(mark));
}

void Stay::watch(const std::shared_ptr<Transaction>& transaction) {
  std::erase_if(transactions_, [](const auto& earlier) { return earlier->has_ended(); });
  transactions_.push_back(transaction);
}

void Stay::end_transactions() {
  for (const std::shared_ptr<Transaction>& transaction : std::exchange(transactions_, {})) transaction->end();
}

}  // namespace nexa::data
