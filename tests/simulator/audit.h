#pragma once

#include "disk.h"
#include "run/run.h"
#include "screen.h"
#include "witness.h"

// Checks of the journal against what was seen outside.
namespace nexa::simulator {

// The time that one process had the run.
struct Stay {
  std::int64_t began_us = 0;
  std::int64_t ended_us = 0;
  std::vector<Screen::Line> lines;
  // Nothing if the process died.
  std::optional<run::Ending> ending;
  // What was done to it, for people.
  std::string events;
};

// For a stay that ended by itself, with no fault.
void check_departure(const Disk& disk, journal::Status status, Witness& witness);

void check_bookings_are_recorded(const Script& script, const Disk& disk, Witness& witness);

// After a second stop, only the writes that had begun are seen through.
void check_abandonment(const Disk& disk, Witness& witness);

// The stays together must have shown exactly what a replay prints, apart from the lines that came after a
// stay's last entry and were then printed again. Only a crash, or entries taken back, excuses those.
void check_prints(const std::vector<Stay>& stays, const Disk& disk, bool were_entries_taken_back,
                  const std::vector<std::string>& replayed, Witness& witness);

std::string describe(const std::vector<Stay>& stays, const Disk& disk);

}  // namespace nexa::simulator
