#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "value/review.h"
#include "value/value.h"

namespace nexa {

// Keeps insertion order; finding, adding and erasing take constant time. A key that is not null, a bool,
// a number, a string or a tuple of those raises a TypeError.
class Map : public Object {
 public:
  struct Item {
    // Unset once erased, until the map is next compacted.
    Value key;
    Value value;
  };

  // Steps over erased items.
  class Iterator {
   public:
    Iterator(const Item* item, const Item* end) : item_{item}, end_{end} { skip_erased(); }

    const Item& operator*() const { return *item_; }
    const Item* operator->() const { return item_; }
    Iterator& operator++() {
      ++item_;
      skip_erased();
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    void skip_erased() {
      while (item_ != end_ && item_->key.is_unset()) ++item_;
    }

    const Item* item_;
    const Item* end_;
  };

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Iterator begin() const { return {items_.data() + first_, items_.data() + items_.size()}; }
  Iterator end() const { return {items_.data() + items_.size(), items_.data() + items_.size()}; }

  // Null if absent. A pointer lasts until the map next gains or loses a key.
  const Value* find(const Value& key) const;
  Value* find(const Value& key);
  // The same for a string key, without making a Value of it.
  const Value* find_text(std::string_view key) const;

  // Adds the key, with null, if it is absent.
  Value& slot(const Value& key);
  void set(const Value& key, Value value) { slot(key) = std::move(value); }
  std::optional<Value> erase(const Value& key);
  // Puts back, in its old place, what the map's last change erased.
  void unerase(const Value& key, Value value);
  void clear();
  void reserve(std::size_t count) { items_.reserve(count); }

  template <class Test>
  bool all_pass(Review::TestId id, const Test& passes) const {
    return review_.all_pass(id, first_, items_.size(), [&](std::size_t position) {
      return items_[position].key.is_unset() || passes(items_[position]);
    });
  }

 private:
  struct Bucket {
    std::uint32_t hash = 0;
    // One more than a position in `items_`, or 0 if the bucket is free.
    std::uint32_t ordinal = 0;
  };

  template <class Key>
  const Item* find_item(const Key& key) const;
  // The bucket that holds the key, or else the free one where it belongs.
  template <class Key>
  std::size_t find_bucket(const Key& key, std::uint32_t hash) const;
  void free_bucket(std::size_t position);
  // Drops erased items, and makes buckets with room to grow.
  void rebuild();

  std::uint32_t last_erased_ = 0;
  std::vector<Item> items_;
  // Open addressing, at most half full. Empty while the map is small enough to search in order.
  std::vector<Bucket> buckets_;
  std::uint32_t size_ = 0;
  // All items before this one are erased.
  std::uint32_t first_ = 0;
  Review review_;
};

}  // namespace nexa
