#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/pool/worker.h"

// Running operations so that each write happens exactly once. All of it blocks.
//
// Every attempt at a write has a random mark, which is stored with its intent in the journal. The attempt
// inserts that mark and its result in its own transaction, into this table, whose format must not change:
//
//   _nexa_effects(key TEXT PRIMARY KEY, result TEXT, probes INTEGER NOT NULL DEFAULT 0)
//
// A probe inserts the same mark with no result. So it waits for a commit that is still in flight, and if it
// gets there first, that attempt can never commit, even from a process that was only frozen. The next attempt
// has another mark.
//
// A row is deleted once its result is on the disk in the journal, since nobody can probe for it after that.
// A row that was probed stays: there is one for each write that a crash interrupted.
namespace nexa::data {

struct Write {
  SharedOperation operation;
  // Empty if it leaves none.
  std::string mark;
  // It runs outside any transaction.
  bool is_bare = false;
};

Reply run_read(Link& link, const Operation& operation);
// In one transaction, if none of them fails. Otherwise it is as if each had come alone.
std::vector<Reply> run_writes(Link& link, std::span<const Write> writes);
// Done with the recorded result, Missed or Unclear. `had_table` says that the table is known to have existed.
Reply probe(Link& link, const std::string& mark, bool had_table);
void delete_marks(Link& link, const std::vector<std::string>& marks);

// For a transaction of the program's.

Reply begin_transaction(Link& link, const Operation& opening, bool will_be_marked);
// An operation that fails leaves the transaction as it was, on either engine.
Reply run_in_transaction(Link& link, const Operation& operation);
// Only after CannotMark is the transaction still open.
Reply commit_transaction(Link& link, const std::string& mark);

}  // namespace nexa::data
