#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace nexa::open {

// As stored, so the texts may be any bytes.
struct LegacyRow {
  std::string run_id;
  // Nothing unless it is an integer.
  std::optional<std::int64_t> revision;
  std::string state;
};

// Gives each row of a 2.4 checkpoint database as of one moment, by id, and changes neither it nor its
// write-ahead log. `path` is absolute. Fails with `legacy_database_invalid` or `legacy_schema_unsupported`.
void read_legacy_rows(const std::string& path, const std::function<void(const LegacyRow&)>& visit);

}  // namespace nexa::open
