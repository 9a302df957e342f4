#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace nexa {

// Finds what a misspelt name was meant to be: the nearest candidate within two edits, or one edit for a short
// name. Swapping two neighbours is one edit. The first of equals wins.
class NearestName {
 public:
  explicit NearestName(std::string_view misspelt);

  // The candidate must outlive the result.
  void consider(std::string_view candidate);

  template <class Names>
  NearestName& among(const Names& candidates) {
    for (const std::string_view candidate : candidates) consider(candidate);
    return *this;
  }

  std::optional<std::string_view> best() const { return best_; }

 private:
  std::string_view misspelt_;
  // A candidate must need fewer edits than this.
  std::size_t edits_to_beat_;
  std::optional<std::string_view> best_;
};

}  // namespace nexa
