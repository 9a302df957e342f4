#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "journal/postgres/reader.h"
#include "journal/postgres/writer.h"
#include "journal/store.h"

namespace nexa::journal::postgres {

// The runs that this store has in hand. All of this is on the loop's thread.
class Leases {
 public:
  Leases(Reader& reader, Writer& writer) : reader_(reader), writer_(writer) {}

  // On a run that `owner` has just taken.
  std::unique_ptr<Lease> lend(const std::string& run_id, OwnerId owner, JournalEnd journal,
                              bool may_have_messages);
  // On a run that its first commit will store.
  std::unique_ptr<Lease> lend(NewRun run);

  // True also of a lease that is lost, for as long as its object lasts.
  bool has(std::string_view run_id) const { return held_.contains(run_id); }
  void note_message(std::string_view run_id);
  void note_loss();

 private:
  class Held;

  Reader& reader_;
  Writer& writer_;
  std::map<std::string, Held*, std::less<>> held_;
};

}  // namespace nexa::journal::postgres
