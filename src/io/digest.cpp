#include "io/digest.h"

// The one-call SHA256() starts all of OpenSSL's providers. The calls it replaced need nothing.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <sys/random.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <span>
#include <vector>

#include "io/encoding.h"
#include "support/invariant.h"

namespace nexa::io {
namespace {

std::string digits_of(std::span<const unsigned char> bytes) {
  return to_hex({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

std::uint64_t hash64(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string sha256_hex(std::string_view bytes) {
  SHA256_CTX context;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &context);
  return digits_of(digest);
}

std::string md5_hex(std::string_view bytes) {
  MD5_CTX context;
  std::array<unsigned char, MD5_DIGEST_LENGTH> digest{};
  MD5_Init(&context);
  MD5_Update(&context, bytes.data(), bytes.size());
  MD5_Final(digest.data(), &context);
  return digits_of(digest);
}

std::string random_hex(std::size_t byte_count) {
  std::vector<unsigned char> bytes(byte_count);
  for (std::span<unsigned char> rest = bytes; !rest.empty();) {
    const ssize_t count = ::getrandom(rest.data(), rest.size(), 0);
    invariant(count > 0 || errno == EINTR, "the system gives random bytes");
    rest = rest.subspan(count > 0 ? count : 0);
  }
  return digits_of(bytes);
}

}  // namespace nexa::io
