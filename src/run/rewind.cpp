#include "run/rewind.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "run/payload.h"
#include "value/portable.h"

namespace nexa::run {
namespace {

using journal::Entry;
using journal::EntryKind;

// An exchange, by the numbers of its entries.
struct Step {
  std::size_t opening = 0;
  // 0 if it was cancelled.
  std::size_t outcome = 0;
};

struct Cut {
  // The first entry that no longer counts.
  std::size_t number = 1;
  // The opening of the step that is made again, or 0.
  std::size_t repeated = 0;
};

std::vector<Step> list_steps(const History& history) {
  std::vector<Step> steps;
  std::unordered_map<std::string_view, std::size_t> latest;
  for (const std::size_t number : history.sequence()) {
    const Entry& entry = history.entry(number);
    if (is_opening(entry.kind)) {
      latest[entry.effect_id] = steps.size();
      steps.push_back({.opening = number});
    } else if (is_outcome(entry.kind)) {
      steps[latest.at(entry.effect_id)].outcome = number;
    }
  }
  return steps;
}

bool has_failed(const History& history, const Step& step) {
  if (step.outcome == 0) return false;
  const Entry& outcome = history.entry(step.outcome);
  return outcome.kind == EntryKind::Failed || has_flag(peek_payload(outcome), "rejected");
}

// A write, or the step that found out what became of one.
bool decides_write(const Entry& opening) {
  return opening.kind == EntryKind::Intent || opening.name == "resolution" ||
         opening.name.ends_with(".probe");
}

bool is_operator_answer(const Entry& opening) {
  return opening.name == "approval" || opening.name == "signal";
}

// The number of the first entry of that kind after `after`, or one past the journal's end.
std::size_t find_next(const History& history, EntryKind kind, std::size_t after) {
  const auto found = std::ranges::find_if(history.sequence(), [&](std::size_t number) {
    return number > after && history.entry(number).kind == kind;
  });
  return found == history.sequence().end() ? history.entries().size() + 1 : *found;
}

Cut cut_for_failure(const History& history, const std::vector<Step>& steps, std::string_view failed_task) {
  for (const Step& step : steps | std::views::reverse) {
    const Entry& opening = history.entry(step.opening);
    const Value payload = peek_payload(opening);
    if (member_text(payload, "task") != failed_task || has_flag(payload, "cleanup") ||
        opening.name == "sleep")
      continue;

    if (step.outcome == 0) return {.number = find_next(history, EntryKind::Expired, step.opening)};
    const bool stands = is_operator_answer(opening) || (decides_write(opening) && !has_failed(history, step));
    if (stands) return {.number = step.outcome + 1};
    return {.number = step.outcome, .repeated = step.opening};
  }
  return {};
}

[[noreturn]] void refuse_because_of(const Entry& write, std::size_t number) {
  const std::string_view whose =
      has_flag(peek_payload(write), "cleanup") ? "its cleanup has written" : "it has written since";
  throw Fault{fmt::format("the run cannot be tried again, because {}: {} at {}:{} (entry {})", whose,
                          write.name, write.location.file, write.location.line, number),
              Fault::Kind::Refused};
}

}  // namespace

std::vector<Entry> plan_rewind(const History& history, const Report& report, const Signature& signature) {
  const std::vector<Step> steps = list_steps(history);
  const std::size_t stop = find_next(history, EntryKind::Stopped, 0);
  const Cut cut = stop <= history.entries().size() ? Cut{.number = stop}
                                                   : cut_for_failure(history, steps, report.failed_task);

  std::vector<Entry> planned{{.kind = EntryKind::Rewound,
                              .payload = to_portable(make_map({{"to", cut.number}, {"by", signature.by}})),
                              .wall_time_us = signature.at.count()}};
  for (const Step& step : steps) {
    const Entry& opening = history.entry(step.opening);
    if (step.opening >= cut.number) {
      if (opening.kind == EntryKind::Intent && !has_failed(history, step))
        refuse_because_of(opening, step.opening);
      continue;
    }
    const bool is_repeated = step.opening == cut.repeated;
    if (step.outcome < cut.number || (is_repeated && !decides_write(opening))) continue;
    // The budget that refused it may be larger now.
    if (has_flag(peek_payload(opening), "withheld")) continue;

    // What began before the cut keeps its outcome, so no write is in doubt and no reply is paid for twice.
    Entry held = history.entry(step.outcome);
    held.kind = EntryKind::Held;
    held.turn = 0;
    if (is_repeated) held.payload = to_portable(to_payload(NeverHappened{}));
    planned.push_back(std::move(held));
  }
  return planned;
}

}  // namespace nexa::run
