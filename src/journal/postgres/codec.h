#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "journal/store.h"

// The sealed blobs of the PostgreSQL store. Each `open` throws Damage if its blob is not what was sealed.
namespace nexa::journal::postgres {

// Its message names the part.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What the columns `program` and `queue` hold.
std::int64_t name_hash(std::string_view name);

std::string seal_origin(const RunOrigin& origin);
RunOrigin open_origin(std::string_view run_id, std::string_view sealed);

std::string seal_summary(std::string_view run_id, const RunSummary& summary);
RunSummary open_summary(std::string_view run_id, std::string_view sealed);

std::string seal_message(std::string_view run_id, const Message& message);
Message open_message(std::string_view run_id, std::int64_t number, std::string_view sealed);

// Equal values give equal blobs, so the server can compare them.
std::string seal_value(std::string_view key, std::string_view value);
std::string open_value(std::string_view key, std::string_view sealed);

// Where a journal ends, as it is written or read.
struct JournalEnd {
  std::int64_t length = 0;
  std::int64_t seal = 0;

  static JournalEnd of_new(std::string_view run_id);
  // Each of these moves on by one row.
  std::string seal_row(const std::vector<Entry>& entries);
  void open_row(std::string_view sealed, std::vector<Entry>& entries);

  bool operator==(const JournalEnd&) const = default;
};

struct Source {
  // The digests of a list's texts, with commas between them.
  std::string parts;
  std::string body;
};
// By digest.
using Sources = std::map<std::string, Source, std::less<>>;

// Adds the texts and their list, and gives the digest of the list.
std::string add_sources(const std::vector<StoredFile>& files, Sources& sources);
std::vector<StoredFile> open_sources(std::string_view digest, const Sources& sources);

}  // namespace nexa::journal::postgres
