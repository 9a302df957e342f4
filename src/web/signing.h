#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa::web {

// 32 bytes each.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view message);

// An HMAC in base64url that holds for that purpose alone, and never as a token's signature.
std::string sign_for(std::string_view purpose, std::string_view secret, std::string_view message);

// Its time depends on nothing but the lengths.
bool is_same_secret(std::string_view one, std::string_view other);

// HS256.
std::string sign_token(const Value& claims, std::string_view secret);
// The claims; or null if it is malformed, not HS256, wrongly signed, expired or early.
Value verify_token(std::string_view token, std::string_view secret, std::int64_t now_seconds);
// The claims, unverified; or null.
Value decode_token(std::string_view token);

}  // namespace nexa::web
