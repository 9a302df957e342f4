#include "data/lost_transaction.h"

#include <algorithm>
#include <array>

#include "data/agent_memory.h"
#include "data/statement_operation.h"
#include "data/transaction.h"
#include "run/boundary.h"
#include "run/payload.h"
#include "run/replay_checks.h"

namespace nexa::data {
namespace {

using journal::Entry;
using journal::EntryKind;

// What the journal has after the `begin` of a transaction that it does not end.
struct Tail {
  // The number of the entry that holds the outcome of `begin`.
  std::size_t start = 0;
  std::vector<Step> steps;
  // The evidence of a commit whose outcome is not recorded.
  std::optional<Value> doubtful_commit;
  bool is_costly = false;
};

// It has been seen outside, or cannot be had a second time.
bool is_binding(const Entry& entry) {
  constexpr auto answers = std::to_array<std::string_view>({"approval", "signal", "resolution", "input"});
  if (entry.kind == EntryKind::Started) return std::ranges::count(answers, entry.name) != 0;
  return entry.kind == EntryKind::Intent || entry.kind == EntryKind::Stopped ||
         (entry.kind == EntryKind::Succeeded && entry.name == "db.commit.probe");
}

bool is_cheap(const Entry& opening) {
  return opening.name.starts_with("db.") || opening.name.starts_with("kv.") ||
         opening.name.starts_with("fs.");
}

class TailReader {
 public:
  TailReader(run::Task& task, const Session& session) : task_{task}, session_{session} {}

  // Nothing if the transaction ends, or the journal may not be rewound. It reads no further than it must.
  std::optional<Tail> read() {
    const run::History& history = task_.boundary().history();
    const std::string& begin_id = history.next().effect_id;
    const std::vector<std::size_t>& sequence = history.sequence();
    for (auto place = std::ranges::upper_bound(sequence, history.next_number()); place != sequence.end();
         ++place) {
      const Entry& entry = history.entry(*place);
      if (tail_.start != 0) {
        if (!take(entry)) return std::nullopt;
      } else if (entry.effect_id == begin_id && run::is_outcome(entry.kind)) {
        if (entry.kind != EntryKind::Succeeded) return std::nullopt;
        tail_.start = *place;
      }
    }
    if (const Entry* held = history.held_outcome(std::string{open_id_});
        held != nullptr && !take_own_outcome(*held)) {
      return std::nullopt;
    }
    if (calls_.empty()) return std::nullopt;
    for (auto& [call, result] : calls_) {
      call.operation = call.name.starts_with("db.memory.")
                           ? agent_memory_operation(call.name, call.arguments)
                           : step_operation(call.name, call.arguments, session_.engine());
      tail_.steps.push_back(make_step(call, result));
    }
    return std::move(tail_);
  }

 private:
  bool take(const Entry& entry) {
    if (run::is_outcome(entry.kind) && entry.effect_id == open_id_) return take_own_outcome(entry);
    if (run::is_written_by_task(entry.kind) && entry.name.starts_with("db.")) {
      const Value payload = run::decode_payload(entry, task_.secrets());
      const Value arguments = member(payload, "arguments");
      if (member_text(arguments, "transaction") == session_.transaction()->name()) {
        open_id_ = entry.effect_id;
        open_ = {.name = entry.name, .arguments = arguments};
        if (entry.kind == EntryKind::Intent) tail_.doubtful_commit = member(payload, "evidence");
        return entry.name != "db.rollback";
      }
    }
    tail_.is_costly |= entry.kind == EntryKind::Started && !is_cheap(entry);
    return !is_binding(entry);
  }

  bool take_own_outcome(const Entry& entry) {
    const run::Outcome outcome = run::to_outcome(run::decode_payload(entry, task_.secrets()));
    if (std::holds_alternative<run::Unknown>(outcome)) return true;
    if (std::holds_alternative<run::NeverHappened>(outcome)) {
      tail_.doubtful_commit.reset();
      return true;
    }
    if (open_.name == "db.commit") return false;
    const auto* succeeded = std::get_if<run::Succeeded>(&outcome);
    calls_.emplace_back(open_, succeeded != nullptr ? std::optional{succeeded->value} : std::nullopt);
    return true;
  }

  run::Task& task_;
  const Session& session_;
  Tail tail_;
  std::vector<std::pair<Call, std::optional<Value>>> calls_;
  // The transaction's latest effect.
  std::string_view open_id_;
  Call open_;
};

io::Pending judge(const Tail& tail, const std::shared_ptr<Database>& database, const SharedOperation& opening,
                  const run::ReplayChecks::Verdict& verdict) {
  auto request = std::make_unique<Request>();
  const auto judge_steps = [=, &tail, abandonment = request->abandonment()] {
    if (!tail.is_costly) return verdict(true);
    const auto compare = [verdict](const Restoration& restored) { verdict(restored.difference.has_value()); };
    restore(*database, opening, tail.steps, compare, abandonment);
  };
  if (tail.doubtful_commit) {
    const auto done = [=](const Reply& reply) {
      reply.kind == Reply::Kind::Missed ? judge_steps() : verdict(false);
    };
    find_out(*database, *tail.doubtful_commit, done, request->abandonment());
  } else {
    judge_steps();
  }
  return request;
}

}  // namespace

void look_for_loss(run::Task& task, const std::shared_ptr<Session>& session) {
  if (!task.boundary().is_replaying()) return;
  std::optional<Tail> tail = TailReader{task, *session}.read();
  if (!tail) return;
  const std::size_t start = tail->start;
  task.attachments().get<run::ReplayChecks>().before_entry[start] =
      [&task, session, opening = session->transaction()->opening(),
       tail = std::move(*tail)](const run::ReplayChecks::Verdict& verdict) -> io::Pending {
    try {
      return judge(tail, session->database_for_writing(task), opening, verdict);
    } catch (const Raised&) {
      verdict(false);  // The program gets this error from its next live call.
      return nullptr;
    }
  };
}

}  // namespace nexa::data
