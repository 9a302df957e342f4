#pragma once

#include "disk.h"
#include "runtime/operator.h"
#include "witness.h"

namespace nexa::simulator {

// The operator, who never lies but is slow: the run may have crashed between the sight of an item and the
// answer to its id.
class Clerk {
 public:
  Clerk(VirtualLoop& loop, Random& random, const Script& script, Disk& disk, runtime::Runtime& runtime,
        Witness& witness);

  // Takes on the pending items that are new.
  void look();
  // False if it was refused.
  bool cancel();
  // A retry may take back the delivery of a signal.
  void forget_signals() { signalled_.clear(); }

 private:
  void answer_later(const run::PendingItem& item, const Step& step);
  void decide(runtime::Operator& desk, const run::PendingItem& item, const Step& step);
  void resolve(runtime::Operator& desk, const run::PendingItem& item, const Step& step);
  void signal(const Step& step);
  // False if it was refused.
  bool tell(const std::function<void(runtime::Operator&)>& word);

  VirtualLoop& loop_;
  Random& random_;
  const Script& script_;
  Disk& disk_;
  runtime::Runtime& runtime_;
  Witness& witness_;
  // Items by their id and step.
  std::set<std::pair<std::string, std::size_t>> in_hand_;
  // Each is sent once, so a run that loses one never ends.
  std::set<std::size_t> signalled_;
};

}  // namespace nexa::simulator
