#include "value/list.h"

#include "value/meter.h"

namespace nexa {

Value List::take_first() {
  Value first = std::move(items_[gap_++]);
  if (gap_ > size()) close_gap();
  return first;
}

Value List::take_last() {
  Value last = std::move(items_.back());
  items_.pop_back();
  review_.note_end(items_.size());
  return last;
}

void List::close_gap() const {
  meter::spend_on_bytes(items_.size() * sizeof(Value));
  items_.erase(items_.begin(), items_.begin() + std::exchange(gap_, 0));
  review_.forget();
}

}  // namespace nexa
