#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/postgres.h"

// Values in PostgreSQL's binary format, which the store uses in both directions.
namespace nexa::journal::postgres {

using io::postgres::Parameter;
using io::postgres::Result;

Parameter bytes(std::optional<std::string_view> value);
Parameter text(std::optional<std::string_view> value);
Parameter integer(std::optional<std::int64_t> value);
Parameter flag(std::optional<bool> value);
// For LIMIT, where NULL means none.
Parameter row_limit(std::optional<std::size_t> limit);

// An array of one dimension.
class Column {
 public:
  explicit Column(io::postgres::Oid element_type) : element_type_(element_type) {}

  void add_null();
  // For `bytea` and `text`.
  void add_bytes(std::optional<std::string_view> value);
  void add_integer(std::optional<std::int64_t> value);
  void add_flag(std::optional<bool> value);

  Parameter parameter() const;

 private:
  io::postgres::Oid element_type_;
  std::uint32_t count_ = 0;
  std::string elements_;
};

struct Bytes : Column {
  Bytes() : Column(io::postgres::oid::bytea) {}
};
struct Texts : Column {
  Texts() : Column(io::postgres::oid::text) {}
};
struct Integers : Column {
  Integers() : Column(io::postgres::oid::int8) {}
};
struct Flags : Column {
  Flags() : Column(io::postgres::oid::boolean) {}
};

// NULL reads as empty, 0 and false.
std::string_view bytes_at(const Result& result, int row, int column);
std::int64_t integer_at(const Result& result, int row, int column);
inline bool flag_at(const Result& result, int row, int column) {
  return integer_at(result, row, column) != 0;
}

}  // namespace nexa::journal::postgres
