#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Beside its runs, a store keeps one ordered map of records, for what several runs or processes share. Each
// user has a prefix of its own: `job/`, `auth/`, `open/`, `receipt/`.
namespace nexa::journal {

constexpr std::size_t longest_record_key = 1000;

struct Record {
  // UTF-8 without NUL. Keys sort by their bytes.
  std::string key;
  // Any bytes.
  std::string value;
  // If not empty, the record is deleted with that run.
  std::string run_id;
  // If not 0, pruning may delete the record after this time. Until then it is read like any other.
  std::int64_t expires_us = 0;

  bool operator==(const Record&) const = default;
};

struct RecordRange {
  std::string prefix;
  // If not empty, only the keys that come after this one, in the order asked for.
  std::string after;
  bool is_reversed = false;
  std::optional<std::size_t> limit;
};

struct RecordEdits {
  // These go first. A key that is not there is passed over.
  std::vector<std::string> erased;
  std::vector<Record> put;

  bool is_empty() const { return erased.empty() && put.empty(); }
};

struct Expectation {
  std::string key;
  // Nothing if there must be no such record.
  std::optional<std::string> value;
};

}  // namespace nexa::journal
