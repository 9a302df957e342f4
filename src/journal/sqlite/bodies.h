#pragma once

#include <cstdint>
#include <string_view>

#include "journal/sqlite/database.h"

namespace nexa::journal::sqlite {

// The table nexa_bodies: sealed blobs, by kind and number.
class Bodies {
 public:
  // The numbers are stored.
  enum class Kind : std::uint8_t { Origin, Sources, Text, Message, Record };

  explicit Bodies(Database& database) : database_(database) {}

  void write(Kind kind, std::int64_t number, Encoder& body);
  void erase(Kind kind, std::int64_t number);
  bool has(Kind kind, std::int64_t number);

  // A missing body is damage.
  template <class Decode>
  auto read(Kind kind, std::int64_t number, const Decode& decode) {
    Query query = select(kind, number);
    return decode(
        database_.unseal(query.next() ? query.blob(0) : "", place_of(kind, number), describe(kind)));
  }

 private:
  static std::int64_t place_of(Kind kind, std::int64_t number);
  static std::string_view describe(Kind kind);
  Query select(Kind kind, std::int64_t number);

  Database& database_;
};

}  // namespace nexa::journal::sqlite
