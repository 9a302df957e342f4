#include "support/nearest_name.h"

#include <algorithm>

namespace nexa {
namespace {

// With so few edits allowed, trying each is quicker than filling a table.
bool within_edits(std::string_view left, std::string_view right, std::size_t edits) {
  if (std::max(left.size(), right.size()) - std::min(left.size(), right.size()) > edits) return false;
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
  left.remove_prefix(shared);
  right.remove_prefix(shared);
  if (left.empty() || right.empty()) return true;
  if (edits == 0) return false;
  const bool swapped = left.size() > 1 && right.size() > 1 && left[0] == right[1] && left[1] == right[0];
  return within_edits(left.substr(1), right.substr(1), edits - 1) ||
         within_edits(left.substr(1), right, edits - 1) || within_edits(left, right.substr(1), edits - 1) ||
         (swapped && within_edits(left.substr(2), right.substr(2), edits - 1));
}

}  // namespace

NearestName::NearestName(std::string_view misspelt)
    : misspelt_(misspelt), edits_to_beat_(std::min<std::size_t>(3, (misspelt.size() + 2) / 2)) {}

void NearestName::consider(std::string_view candidate) {
  if (candidate == misspelt_ || candidate.empty()) return;
  while (edits_to_beat_ > 1 && within_edits(misspelt_, candidate, edits_to_beat_ - 1)) {
    best_ = candidate;
    --edits_to_beat_;
  }
}

}  // namespace nexa
