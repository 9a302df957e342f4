#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace nexa::io {

// XXH3, which is the same in every release and on every machine. It finds accidents, not forgeries.
std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);

// 64 lower-case digits.
std::string sha256_hex(std::string_view bytes);

// 32 lower-case digits. It is no defence against forgery.
std::string md5_hex(std::string_view bytes);

// Two lower-case digits for each of `byte_count` bytes from the system's secure source.
std::string random_hex(std::size_t byte_count);

}  // namespace nexa::io
