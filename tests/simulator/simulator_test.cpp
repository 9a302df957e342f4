#include <gtest/gtest.h>

#include "explorer.h"
#include "history.h"

namespace nexa::simulator {
namespace {

#ifdef __OPTIMIZE__
constexpr int slowness = 1;
#else
constexpr int slowness = 4;
#endif

Step gated(Step step) {
  step.is_gated = true;
  return step;
}

// Runs a sample of the schedules in each of several worlds.
void expect_no_violation(Step root, std::uint64_t first_seed, std::uint64_t worlds) {
  const Script script{std::move(root)};
  Explorer explorer{{.thinning = 4 * slowness}};
  for (std::uint64_t seed = first_seed; seed < first_seed + worlds; ++seed) {
    const std::optional<std::string> failure = explorer.explore(script, seed);
    ASSERT_FALSE(failure) << *failure;
  }
}

// The first failure among the first generated programs, or nothing.
std::string find_failure(Sabotage sabotage, Rule rule) {
  Explorer explorer{{.thinning = 8, .sabotage = sabotage, .only_rule = rule}};
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    if (std::optional<std::string> failure = explorer.explore(seed)) return std::move(*failure);
  }
  return {};
}

TEST(Simulator, GeneratedProgramsSurviveEveryKindOfCrash) {
  Explorer explorer{{.thinning = 5 * slowness}};
  for (std::uint64_t seed = 1; explorer.tally().schedules < 4000 / slowness; ++seed) {
    const std::optional<std::string> failure = explorer.explore(seed);
    ASSERT_FALSE(failure) << *failure << "\nTo see it again: ./dev simulate --seed " << seed;
  }
  EXPECT_GT(explorer.tally().crashes, explorer.tally().schedules);
}

TEST(Simulator, CatchesAWriteThatDidNotWaitForTheSync) {
  EXPECT_TRUE(find_failure(Sabotage::IgnoresSync, Rule::BookedOnce).find("booked twice") !=
              std::string::npos);
}

TEST(Simulator, CatchesCompletionsReplayedOutOfOrder) {
  EXPECT_NE(find_failure(Sabotage::SwapsOutcomes, Rule::ReplayAgrees), "");
  EXPECT_NE(find_failure(Sabotage::SwapsOutcomes, Rule::PrintedOnce), "");
}

TEST(Simulator, CatchesAnUnknownWriteThatWasRetried) {
  EXPECT_TRUE(find_failure(Sabotage::DropsTrailingIntent, Rule::BookedOnce).find("booked twice") !=
              std::string::npos);
}

TEST(Simulator, ASeedGivesTheSameFailureEveryTime) {
  const std::string failure = find_failure(Sabotage::IgnoresSync, Rule::NoWriteLost);
  EXPECT_NE(failure, "");
  EXPECT_EQ(failure, find_failure(Sabotage::IgnoresSync, Rule::NoWriteLost));
}

TEST(Recovery, OnlyASuccessSettlesAnIdempotentToolInDoubt) {
  expect_no_violation({Kind::Race, {{Kind::DoubtedKeyedWrite}, {.kind = Kind::Sleep, .milliseconds = 200}}},
                      1, 4);
}

TEST(Recovery, AnItemsIdNamesNoOtherCallAfterAPowerCut) {
  const Step branch{Kind::Sequence, {{Kind::Read}, gated({Kind::PlainWrite})}};
  expect_no_violation({Kind::Parallel, {branch, branch, {.kind = Kind::Sleep, .milliseconds = 900}}}, 1, 4);
}

TEST(Recovery, ABudgetsRefusalIsNeverSeenWithoutItsStop) {
  const Script script{{Kind::Agent, {{Kind::Read}, {Kind::Read}}}};
  Machine machine;
  const auto program = machine.compile(script.source());
  for (int write = 0; write < 8; ++write) {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      const Schedule schedule{.seed = seed,
                              .limits = {.max_model_calls = 1},
                              .disruptions = {{Blow::Park, write, Moment::AfterCommit}}};
      const Verdict verdict = live_through(machine, script, program, schedule);
      ASSERT_TRUE(verdict.violations.empty()) << verdict.account;
    }
  }
}

TEST(Recovery, ARetryDoesNotKeepTheOldBudgetsRefusal) {
  // The loser's cleanup is not stopped again by the budget, so it is told of the refusal.
  const Step agent{Kind::Agent, {{Kind::Read}, {Kind::Read}}};
  const Step loser{Kind::Defer, {{.kind = Kind::Sleep, .milliseconds = 500}, agent}};
  const Script script{{Kind::Race, {loser, {Kind::Read}}}};
  Machine machine;
  const Verdict verdict = live_through(machine, script, machine.compile(script.source()),
                                       {.limits = {.max_model_calls = 1}, .retries = 3});
  EXPECT_TRUE(verdict.violations.empty()) << verdict.account;
}

TEST(Recovery, AbandonedCleanupBeginsNothingAndLeavesNoBranchBehind) {
  const Step race{Kind::Race, {{Kind::PlainWrite}, {Kind::Read}}};
  const Step inner{Kind::Defer, {{Kind::PlainWrite}, race}};
  const Script script{{Kind::Defer, {inner, {Kind::PlainWrite}}}};
  Machine machine;
  const auto program = machine.compile(script.source());
  for (int write = 0; write < 4; ++write) {
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
      const Schedule schedule{.seed = seed,
                              .disruptions = {{Blow::Interrupt, 0, Moment::AfterSync, true},
                                              {Blow::Interrupt, write, Moment::AfterCommit}}};
      const Verdict verdict = live_through(machine, script, program, schedule);
      ASSERT_TRUE(verdict.violations.empty()) << verdict.account;
    }
  }
}

}  // namespace
}  // namespace nexa::simulator
