#pragma once

#include <array>
#include <cstdint>

#include "journal/store.h"

// The format of the SQLite store.
//
// Constraints
//
//  - A commit follows every step of a run, so it writes two pages and does not wait for the disk.
//  - A journal that reads shorter than it was, or a run that seems never to have existed, repeats side
//    effects. SQLite does not rule these out: it has no checksums on pages, silently drops the tail of a
//    damaged write-ahead log, and reads an empty file as a new database. So every answer is proved, "there is
//    no such run" and "that was the last entry" included.
//  - A power cut may lose commits that were not synced. That is not damage.
//  - The file alone, once closed, is a whole store. It may hold other programs' tables too.
//
// Tables
//
// Every blob is sealed: it ends in a checksum that is seeded with its key, so it cannot pass for another.
//
//   nexa_store    One row: the format's version, and the Totals below.
//   nexa_journal  One row for each commit that had entries, at (run << 32) + position. Each seal is seeded
//                 with the one before. The last row is an end marker, without which the journal is
//                 incomplete. It shares a page with the newest entries, where a count kept with the run would
//                 cost a third. Names and file paths are spelled out once, and times are differences.
//   nexa_runs     Each run's summary. Runs are indexed by shelf, and each shelf's size is in the Totals.
//                 `queue`, `priority` and `due` are not sealed: they only say when a worker looks at a run.
//   nexa_bodies   Origins, lists of sources, source texts, messages and records, by number.
//   nexa_keys     From run ids, digests of texts, inboxes, used once-keys and records' keys to numbers. Each
//                 row names the next key, so the row before a missing key proves that it is missing.
//
// Files beside the store
//
//   -lock  Empty. The owner of run N holds a lock on byte N.
//   -mark  The highest generation known to have been committed, and the highest known to be on the disk. A
//          store that is behind its mark has lost commits. Only the second counts after the machine restarts.
//          The mark is written after the fact and never synced: it may lag, but cannot run ahead.
//
// Rejected
//
// A log file for each run appends faster, but needs a sync for each run where one log needs one for all, and
// has no transaction over a journal, its summary and its inbox. A checksum on each page (SQLite's cksumvfs)
// would not notice a lost tail, and would make the file unwritable for any SQLite without that extension.
namespace nexa::journal::sqlite {

constexpr std::int64_t format_version = 1;

constexpr const char* schema = R"(
CREATE TABLE nexa_store(format INTEGER NOT NULL, totals BLOB NOT NULL);
CREATE TABLE nexa_journal(place INTEGER PRIMARY KEY, entries BLOB NOT NULL);
CREATE TABLE nexa_runs(number INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, queue INTEGER NOT NULL,
                       priority INTEGER NOT NULL, due INTEGER, summary BLOB NOT NULL);
CREATE INDEX nexa_runs_by_shelf ON nexa_runs(shelf);
CREATE INDEX nexa_runs_by_due ON nexa_runs(queue, priority, due) WHERE due IS NOT NULL;
CREATE TABLE nexa_bodies(place INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE nexa_keys(key BLOB PRIMARY KEY, link BLOB NOT NULL) WITHOUT ROWID;
)";

// A run's shelf is its place here. Interrupted runs stand with the running ones.
constexpr std::array shelves = {Status::Running,         Status::WaitingApproval, Status::Waiting,
                                Status::OutcomeUnknown,  Status::Completed,       Status::Failed,
                                Status::BudgetExhausted, Status::TimedOut,        Status::Cancelled};

// Counts from 1 in the order of creation, and is never reused.
using RunNumber = std::int64_t;

struct Totals {
  // Random, so that the mark of one store is not held against another.
  std::uint64_t store_id = 0;
  // Goes up with each transaction that changes anything.
  std::uint64_t generation = 0;
  RunNumber last_run = 0;
  std::int64_t last_message = 0;
  // Of source texts and records.
  std::int64_t last_body = 0;
  std::array<std::uint64_t, shelves.size()> shelf_sizes{};
};

}  // namespace nexa::journal::sqlite
