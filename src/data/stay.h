#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "data/pool/database.h"
#include "run/task.h"

namespace nexa::data {

class Transaction;

// An attachment: what a run has of databases, until its stay in this process ends.
class Stay {
 public:
  using Marks = std::vector<std::pair<std::shared_ptr<Database>, std::string>>;

  Stay() = default;
  Stay(const Stay&) = delete;
  Stay& operator=(const Stay&) = delete;
  ~Stay() { end_transactions(); }

  static Stay& of(run::Task& task);
  // Hands marks over for deletion. Their results must be on the journal's disk.
  static void forget(Marks marks);

  // The same in each stay of this run, and in no other run.
  const std::string& run_key() const { return run_key_; }
  // It is rolled back when the stay ends, unless it has ended.
  void watch(const std::shared_ptr<Transaction>& transaction);
  void use_memory(std::shared_ptr<Database> database) { memories_.push_back(std::move(database)); }

  // Those of writes whose results are committed to the journal, and perhaps not yet synced.
  Marks recorded_marks;

 private:
  void end_transactions();

  std::string run_key_;
  std::vector<std::shared_ptr<Transaction>> transactions_;
  std::vector<std::shared_ptr<Database>> memories_;
};

}  // namespace nexa::data
