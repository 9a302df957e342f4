#include "history.h"

#include <array>

#include "audit.h"
#include "clerk.h"
#include "network.h"
#include "oracle.h"
#include "run/payload.h"
#include "runtime/invocation.h"
#include "value/json.h"

namespace nexa::simulator {
namespace {

using journal::Status;
using namespace std::chrono_literals;

// Far more than any generated program needs.
constexpr io::Duration longest_stay = 120s;
constexpr std::size_t most_stays = 200;

constexpr std::array<std::string_view, 6> blow_names{"killed", "power lost", "disk full",
                                                     "parked", "Ctrl-C",     "`nexa cancel`"};

std::vector<std::string> texts_of(const Stay& stay) {
  std::vector<std::string> texts;
  texts.reserve(stay.lines.size());
  for (const Screen::Line& line : stay.lines) texts.push_back(line.text);
  return texts;
}

class History {
 public:
  History(Machine& machine, const Script& script, const std::shared_ptr<const runtime::Program>& program,
          const Schedule& schedule)
      : runtime_{machine.runtime()}, script_{script}, program_{program}, schedule_{schedule} {
    machine.plug_in(loop_, network_, disk_);
    disk_.fate_at = [this](Moment moment) { return fate_at(moment); };
    disk_.on_summary = [this] { loop_.schedule(random_.up_to(50ms), [this] { clerk_.look(); }); };
  }

  Verdict live() {
    try {
      if (see_through()) check();
    } catch (const std::exception& failure) {
      witness_.expect(false, Rule::RunEnds, "the run cannot go on: {}", failure.what());
    }
    verdict_.violations = witness_.violations();
    if (!verdict_.violations.empty()) verdict_.account = describe(stays_, disk_);
    return verdict_;
  }

 private:
  // False if it is stuck.
  bool see_through() {
    while (stays_.size() < most_stays) {
      execution_ = take_on();
      if (!execution_) return true;
      const Stay& stay = stays_.emplace_back(attend());
      if (!stay.ending || stay.ending->fault) {
        if (!recover(stay)) return false;
      } else if (!stay.ending->is_stored) {
        if (is_finished(stay.ending->report.status)) return true;
      } else {
        check_departure(disk_, stay.ending->report.status, witness_);
        await_answer(*stay.ending);
      }
    }
    witness_.expect(false, Rule::RunEnds, "the run has not ended after {} stays", most_stays);
    return false;
  }

  // Null once there is nothing more to do.
  std::unique_ptr<runtime::Execution> take_on() {
    if (!disk_.has_run()) {
      const runtime::StartOptions options{.id = schedule_.has_run_id ? std::optional{"run"} : std::nullopt,
                                          .limits = schedule_.limits};
      return runtime_.start(program_, runtime::invoke_main(*program_, {}), options, screen_);
    }
    const journal::RunRecord& record = disk_.record();
    if (!is_finished(record.summary.status)) return runtime_.resume(record.origin.id, {}, screen_);
    if (record.summary.status == Status::Completed || retries_ == schedule_.retries) return nullptr;
    return retry();
  }

  std::unique_ptr<runtime::Execution> retry() {
    run::Limits limits = schedule_.limits;
    ++retries_;
    if (limits.timeout_seconds) *limits.timeout_seconds *= retries_ + 1;
    if (limits.max_model_calls) *limits.max_model_calls += retries_;
    if (limits.max_tokens) *limits.max_tokens *= retries_ + 1;
    try {
      auto execution =
          runtime_.resume(disk_.record().origin.id, {.limits = limits, .is_retry = true}, screen_);
      clerk_.forget_signals();
      were_entries_taken_back_ = true;
      events_ = ", retried";
      return execution;
    } catch (const run::Fault& fault) {
      if (fault.kind() != run::Fault::Kind::Refused) throw;
      return nullptr;
    }
  }

  Stay attend() {
    Stay stay{.began_us = loop_.wall_time().count()};
    fatal_blow_.reset();
    const io::Duration deadline = loop_.elapsed() + longest_stay;
    execution_->start([&](run::Ending ending) { stay.ending = std::move(ending); });
    loop_.run_until([&] { return stay.ending || is_dead() || loop_.elapsed() > deadline; });

    delayed_blow_.reset();
    execution_.reset();
    stay.lines = screen_.take_shown();
    stay.events = std::exchange(events_, {});
    stay.ended_us = loop_.wall_time().count();
    if (is_dead()) stay.ending.reset();
    return stay;
  }

  // False if no crash explains why the stay did not end well.
  bool recover(const Stay& stay) {
    if (stay.ending) {
      const std::string_view fault = stay.ending->fault->what();
      const bool is_explained = fatal_blow_ && fault.ends_with("the disk is full");
      witness_.expect(is_explained, Rule::ReplayAgrees, "{}", fault);
      if (!is_explained) return false;
    }
    witness_.expect(fatal_blow_.has_value(), Rule::RunEnds, "the run hangs");
    if (!fatal_blow_) return false;

    ++verdict_.crashes;
    if (fatal_blow_ == Blow::PowerLoss) {
      disk_.lose_power();
      were_entries_taken_back_ = true;
    }
    loop_.run_for(random_.up_to(random_.pick({1ms, 100ms, 3000ms})));
    return true;
  }

  void await_answer(const run::Ending& ending) {
    if (is_finished(ending.report.status) || ending.report.status == Status::Interrupted) return;
    clerk_.look();
    loop_.run_until([&] { return runtime_.has_missed_message(disk_.record().origin.id, ending); });
    // If no answer came, it was too late for a wait that has a timeout.
    if (!runtime::can_go_on(runtime_, disk_.record())) throw std::runtime_error{"it waits for nobody"};
  }

  bool is_dead() const { return fatal_blow_ == Blow::Death || fatal_blow_ == Blow::PowerLoss; }

  Fate fate_at(Moment moment) {
    if (moment == Moment::BeforeCommit) {
      ++verdict_.journal_writes;
      ++writes_since_disruption_;
    }
    if (!fatal_blow_ && next_disruption_ < schedule_.disruptions.size()) {
      const Disruption& next = schedule_.disruptions[next_disruption_];
      if (next.moment == moment && writes_since_disruption_ > next.writes_before) begin(next);
    }
    return is_dead() ? Fate::NeverReturns : fatal_blow_ ? Fate::Fails : Fate::GoesOn;
  }

  void begin(const Disruption& disruption) {
    ++next_disruption_;
    writes_since_disruption_ = 0;
    if (!disruption.is_delayed) return strike(disruption.blow);
    delayed_blow_ = loop_.after(random_.up_to(random_.pick({2ms, 40ms})),
                                [this, blow = disruption.blow] { strike(blow); });
  }

  void strike(Blow blow) {
    events_ += fmt::format(", {} at entry {}", blow_names.at(static_cast<std::size_t>(blow)),
                           disk_.journal().size());
    if (blow == Blow::Park) {
      execution_->run()->park();
    } else if (blow == Blow::Interrupt) {
      execution_->run()->cancel();
      was_cancelled_ = true;
    } else if (blow == Blow::CancelCommand) {
      was_cancelled_ |= clerk_.cancel();
    } else {
      fatal_blow_ = blow;
    }
  }

  void check() {
    loop_.run_until([] { return false; });  // Late requests land.
    if (!disk_.has_run()) {
      check_endings(script_, texts_of(stays_.back()), stays_.back().ending.value().report, witness_);
      return;
    }
    const run::Report report = run::read_report(disk_.record().summary);
    check_limits(report.status);
    check_abandonment(disk_, witness_);
    check_bookings_are_recorded(script_, disk_, witness_);

    execution_ = runtime_.replay(disk_.record().origin.id, screen_);
    const Stay replay = attend();
    const run::Ending& ending = replay.ending.value();
    const auto outcome_of = [](const run::Report& of) {
      return fmt::format("{} {} {}", name_of(of.status), to_json(of.result), to_json(of.error));
    };
    const std::string replayed = ending.fault ? ending.fault->what() : outcome_of(ending.report);
    witness_.expect(replayed == outcome_of(report), Rule::ReplayAgrees, "the run gave {}, and its replay {}",
                    outcome_of(report), replayed);
    if (ending.fault) return;
    const std::vector<std::string> lines = texts_of(replay);
    check_prints(stays_, disk_, were_entries_taken_back_, lines, witness_);
    check_endings(script_, lines, report, witness_);
  }

  void check_limits(Status status) {
    const run::Limits& limits = schedule_.limits;
    const bool has_cause = status == Status::Cancelled         ? was_cancelled_
                           : status == Status::TimedOut        ? limits.timeout_seconds.has_value()
                           : status == Status::BudgetExhausted ? limits.max_model_calls || limits.max_tokens
                                                               : true;
    witness_.expect(has_cause, Rule::ResultPossible, "the run had no cause to end as {}", name_of(status));
    if (!limits.max_model_calls || were_entries_taken_back_) return;
    witness_.expect(network_.model_request_count() <= *limits.max_model_calls, Rule::WithinBudget,
                    "the model got {} requests", network_.model_request_count());
  }

  runtime::Runtime& runtime_;
  const Script& script_;
  const std::shared_ptr<const runtime::Program>& program_;
  const Schedule& schedule_;

  Random random_{schedule_.seed};
  VirtualLoop loop_{random_};
  Witness witness_{script_};
  Disk disk_{loop_, random_, schedule_.sabotage};
  Network network_{loop_, random_, script_, disk_, witness_, schedule_.fault_rarity};
  Clerk clerk_{loop_, random_, script_, disk_, runtime_, witness_};
  Screen screen_{loop_};

  std::vector<Stay> stays_;
  std::size_t next_disruption_ = 0;
  int writes_since_disruption_ = 0;
  int retries_ = 0;
  bool was_cancelled_ = false;
  // By a power cut or a retry.
  bool were_entries_taken_back_ = false;
  Verdict verdict_;

  // Of the stay that is under way.
  std::optional<Blow> fatal_blow_;
  std::string events_;
  io::Pending delayed_blow_;
  std::unique_ptr<runtime::Execution> execution_;
};

}  // namespace

Verdict live_through(Machine& machine, const Script& script,
                     const std::shared_ptr<const runtime::Program>& program, const Schedule& schedule) {
  return History{machine, script, program, schedule}.live();
}

}  // namespace nexa::simulator
