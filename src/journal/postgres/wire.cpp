#include "journal/postgres/wire.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace nexa::journal::postgres {
namespace {

namespace oid = io::postgres::oid;

template <class Word>
void append(std::string& wire, Word word) {
  for (std::size_t rest = sizeof(word); rest > 0; --rest) {
    wire += static_cast<char>(word >> (8 * (rest - 1)));
  }
}

Parameter binary(std::optional<std::string_view> value, io::postgres::Oid type) {
  return {std::optional<std::string>(value), type, io::postgres::Format::Binary};
}

}  // namespace

Parameter bytes(std::optional<std::string_view> value) {
  return binary(value, oid::bytea);
}

Parameter text(std::optional<std::string_view> value) {
  return binary(value, oid::text);
}

Parameter integer(std::optional<std::int64_t> value) {
  Parameter parameter = binary(std::nullopt, oid::int8);
  if (value) append(parameter.value.emplace(), static_cast<std::uint64_t>(*value));
  return parameter;
}

Parameter flag(std::optional<bool> value) {
  Parameter parameter = binary(std::nullopt, oid::boolean);
  if (value) parameter.value.emplace(1, static_cast<char>(*value));
  return parameter;
}

Parameter row_limit(std::optional<std::size_t> limit) {
  if (!limit) return integer(std::nullopt);
  return integer(std::min<std::size_t>(*limit, std::numeric_limits<std::int64_t>::max()));
}

void Column::add_null() {
  ++count_;
  append(elements_, ~std::uint32_t{0});
}

void Column::add_bytes(std::optional<std::string_view> value) {
  if (!value) return add_null();
  ++count_;
  append(elements_, static_cast<std::uint32_t>(value->size()));
  elements_ += *value;
}

void Column::add_integer(std::optional<std::int64_t> value) {
  add_bytes(integer(value).value);
}

void Column::add_flag(std::optional<bool> value) {
  add_bytes(flag(value).value);
}

Parameter Column::parameter() const {
  // Dimensions, whether there may be nulls, the elements' type, their count and the first index.
  std::string wire;
  for (const std::uint32_t word : {1U, 1U, element_type_, count_, 1U}) append(wire, word);
  wire += elements_;
  return {std::move(wire), oid::inferred, io::postgres::Format::Binary};
}

std::string_view bytes_at(const Result& result, int row, int column) {
  return result.value(row, column).value_or("");
}

std::int64_t integer_at(const Result& result, int row, int column) {
  std::uint64_t value = 0;
  for (const char byte : bytes_at(result, row, column))
    value = (value << 8) | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

}  // namespace nexa::journal::postgres
