#include "runtime/timeline.h"

#include <unordered_map>

#include "run/payload.h"
#include "run/report.h"

namespace nexa::runtime {
namespace {

using journal::Entry;
using journal::EntryKind;

std::string_view name_of(EntryKind kind) {
  switch (kind) {
    case EntryKind::Observed: return "observed";
    case EntryKind::Started: return "started";
    case EntryKind::Intent: return "intent";
    case EntryKind::Succeeded: return "succeeded";
    case EntryKind::Failed: return "failed";
    case EntryKind::Unknown: return "unknown";
    case EntryKind::CalledBack: return "called_back";
    case EntryKind::Expired: return "expired";
    case EntryKind::Stopped: return "stopped";
    case EntryKind::Paused: return "paused";
    case EntryKind::Rewound: return "rewound";
    case EntryKind::Held: return "held";
  }
  return "";
}

}  // namespace

std::vector<TimelineStep> make_timeline(const std::vector<Entry>& entries) {
  std::vector<TimelineStep> steps;
  std::unordered_map<std::string_view, std::size_t> latest;
  for (std::size_t number = 1; number <= entries.size(); ++number) {
    const Entry& entry = entries[number - 1];
    if (run::is_outcome(entry.kind) || entry.kind == EntryKind::Held) {
      // What a step first gave is its story. A retry repeats that, or has a step of its own.
      TimelineStep& step = steps[latest.at(entry.effect_id)];
      const bool is_read_again = step.entry->kind == EntryKind::Started && entry.kind == EntryKind::Succeeded;
      if (step.outcome == nullptr || is_read_again) step.outcome = &entry;
      continue;
    }
    if (entry.kind == EntryKind::Paused) continue;
    if (entry.kind == EntryKind::Rewound) {
      const auto first = static_cast<std::size_t>(run::integer_member(run::peek_payload(entry), "to"));
      for (TimelineStep& step : steps)
        step.is_rewound |= step.number >= first && step.entry->kind != EntryKind::Rewound;
    }
    if (run::is_opening(entry.kind)) latest[entry.effect_id] = steps.size();
    steps.push_back({.number = number, .entry = &entry});
  }
  return steps;
}

Value describe_entry(const Entry& entry, std::size_t number) {
  Value described = make_map({{"number", number},
                              {"kind", name_of(entry.kind)},
                              {"id", entry.effect_id},
                              {"name", entry.name},
                              {"time", static_cast<double>(entry.wall_time_us) / 1e6},
                              {"location", run::to_value(entry.location)}});
  const Value payload = run::peek_payload(entry);
  for (const auto& [key, value] : payload.as_map()) {
    const bool is_error = value.is(Tag::Error);
    described.own_map().set(
        key, is_error ? make_map({{"kind", value.as_error().kind}, {"message", value.as_error().message}})
                      : value);
  }
  return described;
}

}  // namespace nexa::runtime
