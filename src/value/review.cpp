#include "value/review.h"

namespace nexa {

void Review::add_doubt(std::size_t position) {
  if (position >= findings_->end) return;
  // So many changes have paid for looking at every item again.
  if (findings_->doubts.size() > findings_->end / 2) return forget();
  findings_->doubts.push_back(static_cast<std::uint32_t>(position));
}

void Review::remember(TestId id, std::size_t end) const {
  if (!findings_) findings_ = std::make_unique<Findings>();
  findings_->id = id;
  findings_->end = end;
  findings_->doubts.clear();
}

}  // namespace nexa
