#include "audit.h"

#include <algorithm>
#include <array>

#include "run/payload.h"

namespace nexa::simulator {
namespace {

using journal::Entry;
using journal::EntryKind;
using journal::Status;

std::string_view name_of(EntryKind kind) {
  constexpr std::array<std::string_view, 3> written{"observed", "started", "intent"};
  constexpr std::array<std::string_view, 9> delivered{
      "succeeded", "failed", "unknown", "called back", "expired", "stopped", "paused", "rewound", "held"};
  const auto number = static_cast<std::size_t>(kind);
  return run::is_written_by_task(kind) ? written.at(number - 1) : delivered.at(number - 10);
}

bool is_within(const Stay& stay, std::int64_t time_us) {
  return stay.began_us <= time_us && time_us <= stay.ended_us;
}

// Replay hides what was printed before this moment of the stay.
std::int64_t last_entry_time(const Stay& stay, const std::vector<const Entry*>& standing) {
  std::int64_t time_us = 0;
  for (const Entry* entry : standing) {
    if (entry->kind != EntryKind::Held && is_within(stay, entry->wall_time_us)) time_us = entry->wall_time_us;
  }
  return time_us;
}

}  // namespace

void check_departure(const Disk& disk, Status status, Witness& witness) {
  std::set<std::string_view> open_writes;
  bool has_written = false;
  for (const Entry* entry : standing_entries(disk.journal())) {
    has_written |= entry->kind == EntryKind::Intent;
    if (entry->kind == EntryKind::Intent) open_writes.insert(entry->effect_id);
    if (run::is_outcome(entry->kind) || entry->kind == EntryKind::Held) open_writes.erase(entry->effect_id);
  }
  // A run that is parked while it replays leaves what it found.
  if (status == Status::Interrupted && disk.record().summary.status != status) return;
  witness.expect(open_writes.empty(), Rule::NoWriteLost, "the run was let go of with a write under way");
  witness.expect(disk.is_synced() || status == Status::Interrupted || (is_finished(status) && !has_written),
                 Rule::SyncedFirst, "the run was let go of as {} without a sync", name_of(status));
}

void check_bookings_are_recorded(const Script& script, const Disk& disk, Witness& witness) {
  const std::vector<const Entry*> standing = standing_entries(disk.journal());
  for (const Step* step : script.steps()) {
    const std::string& receipt = witness.facts(*step).receipt;
    const auto has_receipt = [&](const Entry* entry) {
      return entry->payload.find(receipt) != std::string::npos;
    };
    witness.expect(receipt.empty() || std::ranges::any_of(standing, has_receipt), Rule::NoWriteLost,
                   "{} is booked, and the journal does not say so", step->tag());
  }
}

void check_abandonment(const Disk& disk, Witness& witness) {
  int stops = 0;
  std::set<std::uint64_t> begun;
  for (const Entry* entry : standing_entries(disk.journal())) {
    stops += entry->kind == EntryKind::Stopped ? 1 : 0;
    const bool is_new_write = entry->kind == EntryKind::Intent && begun.insert(entry->fingerprint).second;
    witness.expect(!is_new_write || stops < 2, Rule::ResultPossible,
                   "{} began after the cleanup was abandoned", entry->effect_id);
  }
}

void check_prints(const std::vector<Stay>& stays, const Disk& disk, bool were_entries_taken_back,
                  const std::vector<std::string>& replayed, Witness& witness) {
  const std::vector<const Entry*> standing = standing_entries(disk.journal());
  std::vector<std::string_view> shown;
  for (const Stay& stay : stays) {
    const bool all_count = is_within(stay, disk.record().summary.updated_us) ||
                           (stay.ending && !stay.ending->fault && !were_entries_taken_back);
    const std::int64_t end_us = all_count ? stay.ended_us : last_entry_time(stay, standing);
    for (const Screen::Line& line : stay.lines) {
      if (line.wall_time_us < end_us) shown.push_back(line.text);
    }
  }
  const auto [live, again] = std::ranges::mismatch(shown, replayed);
  witness.expect(live == shown.end() && again == replayed.end(), Rule::PrintedOnce,
                 "line {} was `{}`, and is `{}` on replay", live - shown.begin() + 1,
                 live == shown.end() ? "" : *live, again == replayed.end() ? "" : *again);
}

std::string describe(const std::vector<Stay>& stays, const Disk& disk) {
  std::string text;
  for (const Stay& stay : stays) {
    text +=
        fmt::format("A stay{}, which {}:\n", stay.events,
                    !stay.ending         ? "never ended"
                    : stay.ending->fault ? "ended in a fault"
                                         : fmt::format("ended as {}", name_of(stay.ending->report.status)));
    for (const Screen::Line& line : stay.lines) text += fmt::format("    {}\n", line.text);
  }
  text += "\nThe journal, with the stay that wrote each entry:\n";
  std::size_t number = 0;
  for (const Entry& entry : disk.journal()) {
    const auto stay =
        std::ranges::find_if(stays, [&](const Stay& one) { return is_within(one, entry.wall_time_us); });
    text += fmt::format("{:4} {:2} {:10} {:12} {} {}{}\n", ++number, stay - stays.begin() + 1,
                        name_of(entry.kind), entry.effect_id, entry.name, entry.payload,
                        entry.turn == 0 ? "" : fmt::format(" at turn {}", entry.turn));
  }
  return text;
}

}  // namespace nexa::simulator
