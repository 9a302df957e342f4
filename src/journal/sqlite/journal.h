#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "journal/entry.h"
#include "journal/sqlite/database.h"
#include "journal/sqlite/format.h"

namespace nexa::journal::sqlite {

// One run's rows of nexa_journal, and the place in them that has been reached.
class Journal {
 public:
  struct Position {
    std::int64_t row = 0;
    // The checksum of the row before.
    std::uint64_t chain = 0;
    std::size_t known_names = 0;
    std::int64_t wall_time_us = 0;
    std::int64_t active_time_us = 0;
  };

  Journal(Database& database, RunNumber run);

  // A new object begins with one of these three.
  void create();
  void read(const std::function<void(Entry&)>& visit);
  void erase();

  void append(const std::vector<Entry>& entries);

  // For going back when a transaction has failed.
  const Position& position() const { return position_; }
  void rewind(const Position& earlier);

 private:
  std::string end_marker() const;
  void encode(const Entry& entry, Encoder& encoder);
  void encode_name(const std::string& name, Encoder& encoder);
  void decode(Decoder& decoder, Entry& entry);
  std::string_view decode_name(Decoder& decoder);
  void learn(std::string_view name);

  Database& database_;
  std::int64_t last_row_;
  Position position_;
  // Effect names and file paths, in order of first use. A program has few, so they are searched in turn.
  std::vector<std::string> names_;
};

}  // namespace nexa::journal::sqlite
