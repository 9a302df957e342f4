#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace nexa {

// Remembers that the items of a list or map passed a test, and which have changed since. So `list[int]` on a
// parameter costs what the list has changed between calls, not what it holds.
class Review {
 public:
  // Names one test for the life of the process. 0 is a test that is not worth remembering.
  using TestId = std::uint64_t;

  Review() = default;
  // The copy of a container is reviewed afresh, which costs no more than copying it did.
  Review(const Review& /*other*/) {}
  Review& operator=(const Review&) = delete;

  void forget() { findings_.reset(); }
  void note_change(std::size_t position) {
    if (findings_) [[unlikely]] {
      add_doubt(position);
    }
  }
  // The items from there on are gone.
  void note_end(std::size_t end) {
    if (findings_) findings_->end = std::min(findings_->end, end);
  }

  // Whether `passes` holds for each position from `first` up to `end`.
  template <class Test>
  bool all_pass(TestId id, std::size_t first, std::size_t end, const Test& passes) const {
    const bool is_known = findings_ && findings_->id == id;
    if (is_known) {
      for (const std::uint32_t position : findings_->doubts) {
        if (position >= first && position < end && !passes(position)) return false;
      }
    }
    for (std::size_t position = is_known ? std::max(first, findings_->end) : first; position < end;
         ++position) {
      if (!passes(position)) return false;
    }
    if (is_known || (id != 0 && end - first > few_items)) remember(id, end);
    return true;
  }

 private:
  static constexpr std::size_t few_items = 8;

  struct Findings {
    TestId id = 0;
    // The items before this passed, but for those that are in doubt.
    std::size_t end = 0;
    std::vector<std::uint32_t> doubts;
  };

  void add_doubt(std::size_t position);
  void remember(TestId id, std::size_t end) const;

  // Null for most containers, which no annotation ever looks into.
  mutable std::unique_ptr<Findings> findings_;
};

}  // namespace nexa
