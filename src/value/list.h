#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "value/review.h"
#include "value/value.h"

namespace nexa {

// The items of a list or tuple. Taking the first one leaves a gap, so that a list can serve as a queue.
// Whatever gives out the vector, or a lasting reference into it, closes the gap first.
class List : public Object {
 public:
  explicit List(std::vector<Value> items) : items_{std::move(items)} {}

  std::size_t size() const { return items_.size() - gap_; }
  // The reference lasts until the list is next used.
  const Value& operator[](std::size_t index) const { return items_[gap_ + index]; }
  const std::vector<Value>& items() const {
    if (gap_ != 0) [[unlikely]] {
      close_gap();
    }
    return items_;
  }

  // For any change at all. Those below cost an annotation less, since they say what they change.
  std::vector<Value>& edit() {
    items();
    review_.forget();
    return items_;
  }
  Value& edit(std::size_t index) {
    items();
    review_.note_change(index);
    return items_[index];
  }
  // None of these checks the size limit.
  void append(Value item) { items_.push_back(std::move(item)); }
  void extend(std::span<const Value> added) { items_.insert(items_.end(), added.begin(), added.end()); }
  Value take_first();
  Value take_last();

  template <class Test>
  bool all_pass(Review::TestId id, const Test& passes) const {
    return review_.all_pass(id, gap_, items_.size(),
                            [&](std::size_t position) { return passes(items_[position]); });
  }

 private:
  void close_gap() const;

  // So many nulls come before the first item.
  mutable std::uint32_t gap_ = 0;
  mutable std::vector<Value> items_;
  // Its positions count the gap.
  mutable Review review_;
};

}  // namespace nexa
