#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "open/base/workshop.h"
#include "open/lifecycle/revisions.h"
#include "open/resolve/budget.h"

namespace nexa::open {

inline constexpr std::size_t most_attempts_at_once = 2;

// An author's tries at single goals of drafts. Each is a run, and is shown as
// `{activity_id, program_id, revision, goal, state, request_id, result, error}`.
class Attempts {
 public:
  struct Request {
    std::string program_id;
    std::string revision;
    Goal goal;
    Value input;
    Budget budget;
  };

  explicit Attempts(Workshop& workshop);
  ~Attempts();

  // Gives the id. The environment outlives this object. Fails with `author_busy`.
  std::string begin(const Environment& environment, Request request);
  // Both fail with `object_missing`.
  Value read(const std::string& id);
  Value cancel(const std::string& id);
  // Null unless an attempt has asked that question.
  Value find_asker(const std::string& request_id);

  // A run ends inside a turn of the loop, where nothing may wait for the store: `settle` does that.
  bool has_unsettled() const;
  void settle();
  void cancel_all();

 private:
  struct Attempt;

  void store(const Value& shown, const Attempt& attempt);

  Workshop& workshop_;
  std::map<std::string, std::unique_ptr<Attempt>> running_;
};

}  // namespace nexa::open
