#include "journal/sqlite/encoding.h"

#include <utility>

#include "io/digest.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

constexpr std::size_t word_bytes = 8;
constexpr std::uint64_t more_follows = 0x80;

[[noreturn]] void throw_malformed() {
  throw StoreFailure("the store holds a record that this release of Nexa cannot read");
}

}  // namespace

Encoder& Encoder::number(std::uint64_t value) {
  for (; value >= more_follows; value >>= 7) {
    bytes_ += static_cast<char>(value | more_follows);
  }
  bytes_ += static_cast<char>(value);
  return *this;
}

Encoder& Encoder::difference(std::int64_t value, std::int64_t base) {
  const std::uint64_t step = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(base);
  // The sign moves to the lowest bit.
  return number((step << 1) ^ -(step >> 63));
}

Encoder& Encoder::word(std::uint64_t value) {
  for (std::size_t index = 0; index < word_bytes; ++index) {
    bytes_ += static_cast<char>(value >> (8 * index));
  }
  return *this;
}

Encoder& Encoder::text(std::string_view value) {
  number(value.size());
  bytes_ += value;
  return *this;
}

std::string Encoder::seal(std::uint64_t seed) {
  word(io::hash64(bytes_, seed));
  return std::exchange(bytes_, {});
}

std::optional<Decoder> Decoder::unseal(std::string_view sealed, std::uint64_t seed) {
  if (sealed.size() < word_bytes) {
    return std::nullopt;
  }
  const std::string_view bytes = sealed.substr(0, sealed.size() - word_bytes);
  return io::hash64(bytes, seed) == checksum_of(sealed) ? std::optional(Decoder(bytes)) : std::nullopt;
}

std::uint64_t Decoder::checksum_of(std::string_view sealed) {
  return Decoder(sealed.substr(sealed.size() - word_bytes)).word();
}

std::uint64_t Decoder::number() {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(take(1).front());
    value |= (byte & ~more_follows) << shift;
    if (byte < more_follows) {
      return value;
    }
  }
  throw_malformed();
}

std::int64_t Decoder::difference(std::int64_t base) {
  const std::uint64_t folded = number();
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(base) + ((folded >> 1) ^ -(folded & 1)));
}

std::uint64_t Decoder::word() {
  const std::string_view bytes = take(word_bytes);
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < word_bytes; ++index) {
    value |= std::uint64_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
  }
  return value;
}

std::string_view Decoder::text() {
  return take(number());
}

std::string_view Decoder::take(std::size_t count) {
  if (count > rest_.size()) {
    throw_malformed();
  }
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

}  // namespace nexa::journal::sqlite
