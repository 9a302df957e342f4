#include "web/signing.h"

#include <fmt/core.h>

#include "io/digest.h"
#include "io/encoding.h"
#include "support/text.h"
#include "support/unicode.h"
#include "value/json.h"
#include "value/operators.h"
#include "web/encoding.h"

namespace nexa::web {
namespace {

constexpr std::size_t block_bytes = 64;

std::string padded_key(std::string key, char pad) {
  key.resize(block_bytes);
  for (char& byte : key) byte = static_cast<char>(byte ^ pad);
  return key;
}

// Null unless it is a JSON object.
Value decode_part(std::string_view part) {
  const std::optional<std::string> json = from_base64url(part);
  const Value value = json && !find_invalid_utf8(*json) ? try_parse_json(*json).value_or(Value{}) : Value{};
  return value.is(Tag::Map) ? value : Value{};
}

bool is_in_force(const Value& claims, double now) {
  const auto time_of = [](const Value& claim) {
    const bool is_time = claim.is(Tag::Int) || claim.is(Tag::Float);
    return is_time ? std::optional{to_double(claim)} : std::nullopt;
  };
  const Value* expiry = claims.as_map().find_text("exp");
  const Value* start = claims.as_map().find_text("nbf");
  return (expiry == nullptr || now < time_of(*expiry).value_or(now)) &&
         (start == nullptr || now >= time_of(*start).value_or(now + 1));
}

}  // namespace

std::string sha256(std::string_view bytes) {
  return io::from_hex(io::sha256_hex(bytes));
}

// RFC 2104. OpenSSL's own HMAC would link in all of its providers, which every start would pay for.
std::string hmac_sha256(std::string_view key, std::string_view message) {
  const std::string short_key = key.size() > block_bytes ? sha256(key) : std::string{key};
  return sha256(padded_key(short_key, 0x5c) + sha256(padded_key(short_key, 0x36).append(message)));
}

std::string sign_for(std::string_view purpose, std::string_view secret, std::string_view message) {
  // What a token signs has no space in it.
  return to_base64url(hmac_sha256(secret, fmt::format("{} {}", purpose, message)));
}

bool is_same_secret(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  // Volatile, so that no compiler leaves the loop early.
  volatile int difference = 0;
  for (std::size_t index = 0; index < one.size(); ++index)
    difference = difference | (one[index] ^ other[index]);
  return difference == 0;
}

std::string sign_token(const Value& claims, std::string_view secret) {
  const std::string content =
      to_base64url(R"({"alg":"HS256","typ":"JWT"})") + "." + to_base64url(to_json(claims));
  return content + "." + to_base64url(hmac_sha256(secret, content));
}

Value verify_token(std::string_view token, std::string_view secret, std::int64_t now_seconds) {
  const std::vector<std::string_view> parts = split(token, ".");
  if (parts.size() != 3 || secret.empty()) return {};
  const std::string signature = to_base64url(hmac_sha256(secret, token.substr(0, token.rfind('.'))));
  if (!is_same_secret(signature, parts[2])) return {};
  const Value header = decode_part(parts[0]);
  if (member_text(header, "alg") != "HS256" || !member(header, "crit").is_null()) return {};
  const Value claims = decode_part(parts[1]);
  return claims.is(Tag::Map) && is_in_force(claims, static_cast<double>(now_seconds)) ? claims : Value{};
}

Value decode_token(std::string_view token) {
  const std::vector<std::string_view> parts = split(token, ".");
  return parts.size() == 3 ? decode_part(parts[1]) : Value{};
}

}  // namespace nexa::web
