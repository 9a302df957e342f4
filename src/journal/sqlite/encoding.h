#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nexa::journal::sqlite {

class Encoder {
 public:
  // Seven bits to a byte, lowest first, so small numbers are short. Negative ones take ten bytes.
  Encoder& number(std::uint64_t value);
  // Short if it is small in either direction.
  Encoder& difference(std::int64_t value, std::int64_t base);
  // Eight bytes, lowest first.
  Encoder& word(std::uint64_t value);
  Encoder& text(std::string_view value);

  // Gives the bytes with their checksum at the end, and leaves this empty.
  std::string seal(std::uint64_t seed);

 private:
  std::string bytes_;
};

// Reads what an Encoder wrote. Throws StoreFailure rather than read past the end.
class Decoder {
 public:
  // Nothing if the checksum is wrong.
  static std::optional<Decoder> unseal(std::string_view sealed, std::uint64_t seed);
  // Of bytes that are known to be sealed.
  static std::uint64_t checksum_of(std::string_view sealed);

  bool at_end() const { return rest_.empty(); }
  std::uint64_t number();
  std::int64_t signed_number() { return static_cast<std::int64_t>(number()); }
  std::int64_t difference(std::int64_t base);
  std::uint64_t word();
  std::string_view text();

 private:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count);

  std::string_view rest_;
};

}  // namespace nexa::journal::sqlite
