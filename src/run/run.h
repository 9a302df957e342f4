#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "run/boundary.h"
#include "run/inbox.h"
#include "run/input.h"
#include "run/report.h"
#include "run/scheduler.h"
#include "run/trace.h"

namespace nexa::run {

// How a run's stay in this process ended.
struct Ending {
  // Free of secrets, apart from the result.
  Report report;
  // If set, the report says only that the run is interrupted, and the store may say more.
  std::optional<Fault> fault;
  // False for a run that had no effects.
  bool is_stored = false;
  // A later message may have come too late for this stay.
  std::int64_t last_message_seen = 0;
};

struct RunSetup {
  std::shared_ptr<const vm::Program> program;
  Task::Body entry;
  std::string nonce;
  Limits limits;
  // Empty for a new run.
  History history;
  // Without one, the history is only replayed, with its prints, and nothing is performed.
  std::optional<Recorder> recorder;
  InputSource input = InputSource::Continuing;
  TraceSetup trace;
  // Whether the report has a `shown_result`.
  bool shows_result = true;
};

// One stay of a run in this process: replays its history, then goes on live until it ends or must wait.
class Run {
 public:
  // The world and the secrets outlive it.
  Run(const World& world, Secrets& secrets, RunSetup setup);

  Attachments& attachments() { return attachments_; }

  // Calls `ended` on a later turn of the loop, once the run is let go of. It may destroy this object.
  void start(std::function<void(Ending)> ended);
  // Stops the run, with its cleanup. A second call abandons the cleanup.
  void cancel();
  // Lets the writes in flight finish, and leaves the run interrupted.
  void park();

  // Before it starts. The run is then suspended for a sleep with more than that left, as it is for a person.
  void unload_timers(io::Duration longest_sat_out = shortest_suspension) {
    boundary_.unload_timers(longest_sat_out);
  }

  const Usage& usage() { return boundary_.budget().usage(); }
  const std::string& activity() const { return boundary_.activity(); }
  std::size_t step_count() const { return boundary_.step_count(); }

 private:
  struct Wakening;

  vm::Routine<> drive();
  vm::Routine<> skip_repeated_input();
  vm::Routine<> replay();
  vm::Routine<> check_rest_of_journal();
  vm::Routine<journal::Status> go_on();
  vm::Routine<journal::Status> wind_down();
  vm::Routine<> conclude(journal::Status status);
  vm::Routine<> take_leave();

  void begin_live_work();
  void wake_for_summary();
  std::optional<Arrival> next_arrival();
  bool is_deadlocked() const;
  bool is_wanted(const Arrival& arrival) const;
  void deliver(const Arrival& arrival);
  // True if the run has had the thread for long enough.
  bool run_slice(std::int64_t most_turns);
  std::uint64_t break_in_turn() const;
  vm::Routine<> commit_and_start();
  vm::Routine<> commit(bool sync);

  // Waits for `wake`, or for the next turn of the loop.
  Wakening next_wakening();
  Wakening next_turn();
  void wake();

  Report make_report(journal::Status status);
  bool is_listable(const Exchange& awaited) const;
  bool has_unlistable_item() const;
  bool is_summary_due() const;
  void set_summary(const Report& report);

  const World& world_;
  Secrets& secrets_;
  bool is_only_replaying_;
  bool shows_result_;
  Recorder recorder_;
  Attachments attachments_;
  Trace& trace_ = attachments_.get<Trace>();
  Boundary boundary_;
  Inbox inbox_;
  vm::Instance instance_;
  Scheduler scheduler_;

  // Turns are counted from the last delivery, so that an entry can say where it broke in.
  std::int64_t turns_taken_ = 0;
  // Adapted to the program, so that a slice is short however slow its turns are.
  std::int64_t slice_turns_ = 16;
  io::Duration last_yield_{};
  // How things stood when the summary was last written. Nothing before this stay's first.
  struct Summarised {
    io::Duration time{};
    std::size_t awaited_changes = 0;
    bool began_write = false;
    bool lacks_item = false;
  };
  std::optional<Summarised> summarised_;
  bool is_parking_ = false;
  bool is_poll_due_ = false;

  io::Pending summary_timer_;
  io::Pending timeout_;
  io::Pending wakening_;
  // The routine that waits for `wake`, or null.
  std::coroutine_handle<> sleeper_;
  std::function<void(Ending)> ended_;
  Ending ending_;
  vm::Routine<> driver_;
};

}  // namespace nexa::run
