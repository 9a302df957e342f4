#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <charconv>
#include <csignal>
#include <thread>

#include "explorer.h"

namespace nexa::simulator {
namespace {

// A signal handler can be given nothing.
thread_local std::uint64_t current_seed = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// A broken invariant ends the process, and its seed must not be lost with it.
void name_seed_and_die(int signal) {
  constexpr std::string_view lead = "To see it again: ./dev simulate --seed ";
  std::array<char, 64> line{};
  char* end =
      std::to_chars(line.data() + lead.copy(line.data(), lead.size()), &line.back(), current_seed).ptr;
  *end++ = '\n';
  std::ignore = ::write(STDERR_FILENO, line.data(), static_cast<std::size_t>(end - line.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Hands out seeds in order, until there have been enough crashes or one has failed.
class Campaign {
 public:
  Campaign(std::uint64_t first_seed, std::uint64_t wanted_crashes)
      : next_seed_{first_seed}, wanted_crashes_{wanted_crashes} {}

  void work() {
    Explorer explorer;
    do {
      const Tally before = explorer.tally();
      current_seed = next_seed_++;
      const std::optional<std::string> failure = explorer.explore(current_seed);
      ++programs_;
      schedules_ += explorer.tally().schedules - before.schedules;
      crashes_ += explorer.tally().crashes - before.crashes;
      if (failure && !has_failed_.exchange(true)) {
        fmt::print("{}\nTo see it again: ./dev simulate --seed {}\n", *failure, current_seed);
      }
    } while (!has_failed_ && crashes_ < wanted_crashes_);
  }

  bool has_failed() const { return has_failed_; }
  Tally tally() const { return {programs_, schedules_, crashes_}; }

 private:
  std::atomic<std::uint64_t> next_seed_;
  std::uint64_t wanted_crashes_;
  std::atomic<std::uint64_t> programs_ = 0;
  std::atomic<std::uint64_t> schedules_ = 0;
  std::atomic<std::uint64_t> crashes_ = 0;
  std::atomic<bool> has_failed_ = false;
};

int simulate(std::uint64_t first_seed, std::uint64_t crashes, unsigned jobs) {
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, name_seed_and_die);
  const auto began = std::chrono::steady_clock::now();
  Campaign campaign{first_seed, crashes};
  {
    std::vector<std::jthread> workers;
    workers.reserve(jobs);
    for (unsigned job = 0; job < jobs; ++job) workers.emplace_back(&Campaign::work, &campaign);
  }
  const Tally tally = campaign.tally();
  fmt::print("{} crashes in {} schedules of {} programs from seed {}, in {:.1f} s: {}\n", tally.crashes,
             tally.schedules, tally.programs, first_seed,
             std::chrono::duration<double>{std::chrono::steady_clock::now() - began}.count(),
             campaign.has_failed() ? "FAILED" : "no violation");
  return campaign.has_failed() ? 1 : 0;
}

}  // namespace
}  // namespace nexa::simulator

int main(int count, char** arguments) {
  std::uint64_t seed = std::random_device{}();
  std::uint64_t crashes = 100'000;
  unsigned jobs = std::max(std::thread::hardware_concurrency(), 1U);

  CLI::App app{"Crashes generated programs on a simulated machine, and checks what they did.",
               "./dev simulate"};
  const CLI::Option* seeded =
      app.add_option("--seed", seed, "The first program; without --crashes, the only one. Random by default");
  const CLI::Option* counted =
      app.add_option("--crashes", crashes, "Go on until there have been this many")->capture_default_str();
  app.add_option("--jobs", jobs, "Threads; one for each core by default")->check(CLI::Range(1, 1024));
  CLI11_PARSE(app, count, arguments);

  if (*seeded && !*counted) return nexa::simulator::simulate(seed, 0, 1);
  return nexa::simulator::simulate(seed, crashes, jobs);
}
