#pragma once

#include <cstddef>

#include "io/loop.h"
#include "run/boundary.h"
#include "run/recorder.h"

namespace nexa::run {

// A read of a database promises nothing and mostly ends in microseconds. So the entry that opens it waits
// for a moment, to share one commit with its outcome.
class QuickRead {
 public:
  // `wake` is called when an opening may wait no longer.
  QuickRead(Boundary& boundary, const Recorder& recorder, io::Loop& loop, io::Callback wake);
  QuickRead(const QuickRead&) = delete;
  QuickRead& operator=(const QuickRead&) = delete;

  // All entries so far are committed.
  void note_commit() { committed_ = recorder_.entry_count(); }
  // Starts such a read, if its opening is all that there is to commit. False if it does not.
  bool start();
  // Whether that opening is still all, and may go on waiting.
  bool is_waiting() const { return waiting_ != 0 && waiting_ == recorder_.entry_count(); }

 private:
  Boundary& boundary_;
  const Recorder& recorder_;
  io::Loop& loop_;
  io::Callback wake_;
  // Numbers of entries, or 0.
  std::size_t committed_ = 0;
  std::size_t waiting_ = 0;
  // One serves all the reads that start before it fires.
  io::Pending timer_;
};

}  // namespace nexa::run
