#include "run/records.h"

#include <memory>

#include "io/digest.h"
#include "run/payload.h"
#include "value/portable.h"

namespace nexa::run {
namespace {

using Plan = std::function<PlannedChange(journal::Store&, const std::string& key)>;

constexpr int most_refusals = 1000;

// Plans the change and makes it, until it is made or its receipt is found. A change that a dead process had
// sent may still land, so even the probe goes this way: the receipt must be absent for a change to be made.
class Changing final : public io::Activity {
 public:
  Changing(Task& task, const Plan& plan, std::string key, Settle settle)
      : task_{task}, plan_{plan}, key_{std::move(key)}, settle_{std::move(settle)} {}

  void attempt() {
    try {
      journal::Store& store = task_.world().store();
      // Keys grow with the nesting of tasks and calls.
      const std::string receipt = "receipt/" + io::sha256_hex(key_);
      if (const std::optional<journal::Record> found = store.record(receipt)) {
        return settle_(Succeeded{from_portable(task_.secrets().restore_json(found->value))});
      }
      PlannedChange planned = plan_(store, key_);
      planned.change.expected.push_back({receipt, std::nullopt});
      planned.change.records.put.push_back(
          {receipt, encode_payload(planned.result, task_.secrets()), task_.world().run_id});
      changing_ = store.change(std::move(planned.change),
                               [this, result = planned.result](const auto& ended) { go_on(ended, result); });
    } catch (const Raised& raised) {
      settle_(Failed{raised.error});
    } catch (const journal::StoreFailure& failure) {
      settle_(Unknown{failure.what()});
    }
  }

 private:
  void go_on(const journal::ChangeResult& ended, const Value& result) {
    if (ended.failure) {
      settle_(Unknown{*ended.failure});
    } else if (ended.is_made) {
      settle_(Succeeded{result});
    } else if (++refusals_ > most_refusals) {
      settle_(Failed{make_error(kinds::timeout, "other runs kept changing the same records")});
    } else {
      next_attempt_ = task_.world().loop.defer([this] { attempt(); });
    }
  }

  Task& task_;
  const Plan& plan_;
  std::string key_;
  Settle settle_;
  int refusals_ = 0;
  io::Pending changing_;
  io::Pending next_attempt_;
};

}  // namespace

vm::Routine<Value> change_store(Task& task, const Declaration& declaration, Value arguments, Plan plan) {
  Effect effect{.declaration = &declaration, .arguments = std::move(arguments)};
  effect.start = [&](const Attempt& attempt, Settle settle) -> io::Pending {
    auto changing = std::make_unique<Changing>(task, plan, attempt.key, std::move(settle));
    changing->attempt();
    return changing;
  };
  effect.probe = effect.start;
  co_return co_await perform(task, std::move(effect));
}

vm::Routine<Value> read_store(Task& task, const Declaration& declaration, Value arguments,
                              std::function<Value(journal::Store&)> look) {
  Effect effect{.declaration = &declaration, .arguments = std::move(arguments)};
  effect.start = [&](const Attempt&, const Settle& settle) -> io::Pending {
    settle(Succeeded{look(task.world().store())});
    return nullptr;
  };
  co_return co_await perform(task, std::move(effect));
}

}  // namespace nexa::run
