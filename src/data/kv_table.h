#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/pool/operation.h"

// Operations on `_nexa_kv(key, value, type, expires_at)`. `now` is in seconds since 1970. Journals hold their
// results, in which a row is `[key, value, type]`.
namespace nexa::data::kv {

struct Item {
  std::string key;
  // Empty to delete the key.
  std::string_view type;
  std::string text;
  std::optional<double> ttl;
};

// Rows: one or none.
SharedOperation get(std::string key, double now);
// Whether it is there.
SharedOperation has(std::string key, double now);
// The seconds left, or null.
SharedOperation ttl(std::string key, double now);
// The keys, in order.
SharedOperation list(std::string prefix, double now);
// The rows in whose key or value each word occurs. The words are case-folded.
SharedOperation search(std::vector<std::string> words, double now);
// `{"keys": [...], "data": ROWS, "contexts": ROWS}`, for the keys with those two prefixes.
SharedOperation survey(std::string data_prefix, std::string context_prefix, double now);

SharedOperation set(std::vector<Item> items, double now);
SharedOperation set_if_absent(Item item, double now);
SharedOperation increase(std::string key, std::int64_t amount, double now);
SharedOperation remove(std::string key, double now);
SharedOperation expire(std::string key, double ttl, double now);
SharedOperation flush();

}  // namespace nexa::data::kv
