#include "value/map.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "value/integer.h"
#include "value/limits.h"
#include "value/meter.h"
#include "value/operators.h"

namespace nexa {
namespace {

// Up to here, searching in order is quicker than hashing.
constexpr std::size_t small_size = 8;

// The finaliser of SplitMix64: each bit of the input reaches each bit of the result.
std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
  return bits ^ (bits >> 31);
}

class KeyHasher {
 public:
  std::uint64_t hash(const Value& key, std::size_t depth) {
    switch (key.tag()) {
      case Tag::Null:
      case Tag::None: return 0x9e37'79b9;
      case Tag::Bool: return key.as_bool() ? 0x7f4a'7c15 : 0x5ced'c835;
      case Tag::Int: return mix(static_cast<std::uint64_t>(key.as_int()));
      case Tag::BigInt: return integers::hash_big(key);
      case Tag::Float: return hash_float(key.as_float());
      case Tag::String: return key.as_string().hash();
      case Tag::Tuple: return hash_tuple(key.items(), depth);
      default:
        raise(kinds::type, "unhashable type: '{}'; a key is null, a bool, a number, a string or a tuple",
              type_name(key));
    }
  }

 private:
  std::uint64_t hash_float(double number) {
    if (std::isnan(number)) return 0x7ff8;
    if (std::isfinite(number) && std::trunc(number) == number) return hash(integers::from_double(number), 0);
    return mix(std::bit_cast<std::uint64_t>(number));
  }

  std::uint64_t hash_tuple(const std::vector<Value>& items, std::size_t depth) {
    if (depth == limits::nesting) limits::refuse_nesting("be a key");
    meter::spend(items.size());
    items_seen_ += items.size();
    limits::check_container(items_seen_);
    std::uint64_t combined = items.size();
    for (const Value& item : items) combined = mix((combined * 31) + hash(item, depth + 1));
    return combined;
  }

  // Tuples that share their parts can have far more items than memory.
  std::size_t items_seen_ = 0;
};

inline std::uint32_t hash_key(const Value& key) {
  if (key.is(Tag::String)) return key.as_string().hash();
  if (key.is(Tag::Int)) return static_cast<std::uint32_t>(mix(static_cast<std::uint64_t>(key.as_int())));
  return static_cast<std::uint32_t>(KeyHasher{}.hash(key, 0));
}

std::uint32_t hash_key(std::string_view key) {
  return hash_bytes(key);
}

// A small map hashes nothing, yet must refuse the same keys as a large one.
void check_key(const Value& key) {
  if (key.tag() > Tag::String) hash_key(key);
}

void check_key(std::string_view /*key*/) {}

bool same_key(const Value& stored, std::string_view key) {
  return stored.is(Tag::String) && stored.text() == key;
}

inline bool same_key(const Value& stored, const Value& key) {
  if (key.is(Tag::String)) {
    return stored.is(Tag::String) && (stored.as_object() == key.as_object() || stored.text() == key.text());
  }
  if (key.is(Tag::Int) && stored.is(Tag::Int)) return stored.as_int() == key.as_int();
  return !stored.is_unset() && equal_items(stored, key);
}

}  // namespace

template <class Key>
inline std::size_t Map::find_bucket(const Key& key, std::uint32_t hash) const {
  const std::size_t mask = buckets_.size() - 1;
  for (std::size_t position = hash & mask;; position = (position + 1) & mask) {
    const Bucket bucket = buckets_[position];
    if (bucket.ordinal == 0) return position;
    if (bucket.hash == hash && same_key(items_[bucket.ordinal - 1].key, key)) return position;
  }
}

template <class Key>
inline const Map::Item* Map::find_item(const Key& key) const {
  if (buckets_.empty()) {
    check_key(key);
    for (const Item& item : items_) {
      if (same_key(item.key, key)) return &item;
    }
    return nullptr;
  }
  const std::uint32_t ordinal = buckets_[find_bucket(key, hash_key(key))].ordinal;
  return ordinal != 0 ? &items_[ordinal - 1] : nullptr;
}

const Value* Map::find(const Value& key) const {
  const Item* item = find_item(key);
  return item != nullptr ? &item->value : nullptr;
}

Value* Map::find(const Value& key) {
  const Item* item = find_item(key);
  if (item == nullptr) return nullptr;
  const auto position = static_cast<std::size_t>(item - items_.data());
  review_.note_change(position);
  return &items_[position].value;
}

const Value* Map::find_text(std::string_view key) const {
  const Item* item = find_item(key);
  return item != nullptr ? &item->value : nullptr;
}

Value& Map::slot(const Value& key) {
  if (buckets_.empty()) {
    if (Value* found = find(key)) return *found;
    if (items_.capacity() == 0) items_.reserve(small_size / 2);
    items_.push_back(Item{key, {}});
    ++size_;
    if (items_.size() > small_size) rebuild();
    return items_.back().value;
  }

  const std::uint32_t hash = hash_key(key);
  Bucket& bucket = buckets_[find_bucket(key, hash)];
  if (bucket.ordinal != 0) {
    review_.note_change(bucket.ordinal - 1);
    return items_[bucket.ordinal - 1].value;
  }

  limits::check_container(size_ + 1);
  items_.push_back(Item{key, {}});
  bucket = {hash, static_cast<std::uint32_t>(items_.size())};
  if (++size_ > buckets_.size() / 2) rebuild();
  return items_.back().value;
}

std::optional<Value> Map::erase(const Value& key) {
  const Item* found = find_item(key);
  if (found == nullptr) return std::nullopt;
  // Compacting comes first, so that the place of this item is still there for `unerase`.
  if (items_.size() / 2 > size_) {
    const Value kept = found->key;
    rebuild();
    return erase(kept);
  }
  if (!buckets_.empty()) free_bucket(find_bucket(key, hash_key(key)));

  last_erased_ = static_cast<std::uint32_t>(found - items_.data());
  Item& item = items_[last_erased_];
  Value erased = std::move(item.value);
  item.key = Value::unset();
  --size_;
  while (first_ < items_.size() && items_[first_].key.is_unset()) ++first_;
  return erased;
}

void Map::unerase(const Value& key, Value value) {
  items_[last_erased_] = {key, std::move(value)};
  ++size_;
  rebuild();
}

void Map::clear() {
  review_.forget();
  items_.clear();
  buckets_.clear();
  size_ = 0;
  first_ = 0;
}

// Moves later buckets back into the gap instead of leaving a marker, so searches never get slower.
void Map::free_bucket(std::size_t position) {
  const std::size_t mask = buckets_.size() - 1;
  for (std::size_t next = (position + 1) & mask; buckets_[next].ordinal != 0; next = (next + 1) & mask) {
    const std::size_t distance_from_home = (next - buckets_[next].hash) & mask;
    if (distance_from_home >= ((next - position) & mask)) {
      buckets_[position] = buckets_[next];
      position = next;
    }
  }
  buckets_[position] = {};
}

void Map::rebuild() {
  std::vector<Bucket> buckets(size_ > small_size ? std::bit_ceil((std::size_t{size_} * 2) + 1) : 0);
  std::erase_if(items_, [](const Item& item) { return item.key.is_unset(); });
  first_ = 0;
  review_.forget();
  buckets_ = std::move(buckets);
  if (buckets_.empty()) return;

  std::uint32_t ordinal = 0;
  for (const Item& item : items_) {
    const std::uint32_t hash = hash_key(item.key);
    buckets_[find_bucket(item.key, hash)] = {hash, ++ordinal};
  }
}

}  // namespace nexa
