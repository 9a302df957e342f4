#include "explorer.h"

#include <algorithm>
#include <array>

#include "history.h"
#include "support/render.h"

namespace nexa::simulator {
namespace {

// Each has a world of its own, and many disruptions.
constexpr int storms_per_program = 60;

// All that can befall one journal write.
constexpr std::array<Disruption, 10> crashes{{
    {.blow = Blow::Death, .moment = Moment::BeforeCommit},
    {.blow = Blow::Death, .moment = Moment::AfterCommit},
    {.blow = Blow::Death, .moment = Moment::AfterSync},
    {.blow = Blow::Death, .moment = Moment::AfterSync, .is_delayed = true},
    {.blow = Blow::PowerLoss, .moment = Moment::BeforeCommit},
    {.blow = Blow::PowerLoss, .moment = Moment::AfterCommit},
    {.blow = Blow::PowerLoss, .moment = Moment::AfterSync},
    {.blow = Blow::PowerLoss, .moment = Moment::AfterSync, .is_delayed = true},
    {.blow = Blow::FullDisk, .moment = Moment::BeforeCommit},
    {.blow = Blow::FullDisk, .moment = Moment::AfterCommit},
}};

Disruption draw_request(Random& random, Blow blow) {
  return {.blow = blow,
          .moment = random.pick({Moment::AfterCommit, Moment::AfterSync}),
          .is_delayed = random.one_in(2)};
}

void add_disruptions(Schedule& schedule, Random& random, int count) {
  for (int added = 0; added < count; ++added) {
    Disruption disruption =
        random.one_in(5)
            ? draw_request(random,
                           random.pick({Blow::Park, Blow::Park, Blow::Interrupt, Blow::CancelCommand}))
            : crashes.at(random.below(crashes.size()));
    disruption.writes_before = random.between(0, random.pick({1, 4, 10}));
    schedule.disruptions.push_back(disruption);
  }
}

Schedule draw_world(Random& random, const Script& script, Sabotage sabotage) {
  Schedule schedule{.seed = random.next(),
                    .fault_rarity = random.pick({0, 8, 4, 2}),
                    .has_run_id = random.one_in(2),
                    .retries = random.pick({0, 1, 3}),
                    .sabotage = sabotage};
  run::Limits& limits = schedule.limits;
  if (script.needs_timeout() || random.one_in(6)) limits.timeout_seconds = random.between(20, 400) / 1000.0;
  if (script.has(Kind::Agent) && random.one_in(6)) limits.max_model_calls = random.between(1, 5);
  if (script.has(Kind::Agent) && random.one_in(6)) limits.max_tokens = random.between(50, 500);
  return schedule;
}

// Up to its first disruption, each schedule of the sweep goes exactly as the undisturbed one did.
std::vector<Schedule> plan(Random& random, const Script& script, const Schedule& undisturbed,
                           int write_count) {
  std::vector<Schedule> schedules;
  for (int write = 0; write < write_count; ++write) {
    std::vector<Disruption> firsts{crashes.begin(), crashes.end()};
    firsts.push_back(draw_request(random, Blow::Park));
    firsts.push_back(draw_request(random, random.pick({Blow::Interrupt, Blow::CancelCommand})));
    for (Disruption first : firsts) {
      first.writes_before = write;
      Schedule& schedule = schedules.emplace_back(undisturbed);
      schedule.disruptions = {first};
      add_disruptions(schedule, random, random.pick({0, 2, 5}));
    }
  }
  for (int storm = 0; storm < storms_per_program; ++storm) {
    schedules.push_back(draw_world(random, script, undisturbed.sabotage));
    add_disruptions(schedules.back(), random, random.between(1, 30));
  }
  return schedules;
}

std::string describe_failure(const Script& script, const Verdict& verdict) {
  std::string text = fmt::format("{}\n{}\nViolated:\n", script.source(), verdict.account);
  for (const Violation& violation : verdict.violations) text += fmt::format("    {}\n", violation.detail);
  return text;
}

}  // namespace

Explorer::Explorer(Search search) : search_{search}, machine_{std::make_unique<Machine>()} {}

Explorer::~Explorer() = default;

std::optional<std::string> Explorer::explore(std::uint64_t seed) {
  Random random{seed};
  return explore(Script{generate_steps(random)}, random.next());
}

std::optional<std::string> Explorer::explore(const Script& script, std::uint64_t seed) {
  ++tally_.programs;
  const auto program = machine_->compile(script.source());
  if (!program->is_runnable()) {
    return script.source() + render_diagnostics(program->checked().diagnostics, program->checked().sources);
  }

  const auto run = [&](const Schedule& schedule) {
    Verdict verdict = live_through(*machine_, script, program, schedule);
    ++tally_.schedules;
    tally_.crashes += verdict.crashes;
    if (search_.only_rule) {
      std::erase_if(verdict.violations,
                    [&](const Violation& found) { return found.rule != search_.only_rule; });
    }
    return verdict;
  };

  Random random{seed};
  const Schedule undisturbed = draw_world(random, script, search_.sabotage);
  Verdict verdict = run(undisturbed);
  for (const Schedule& schedule : plan(random, script, undisturbed, verdict.journal_writes)) {
    if (!verdict.violations.empty()) break;
    if (random.one_in(search_.thinning)) verdict = run(schedule);
  }
  if (verdict.violations.empty()) return std::nullopt;
  return describe_failure(script, verdict);
}

}  // namespace nexa::simulator
