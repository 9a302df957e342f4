#include "open/patch/line_diff.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace nexa::open {
namespace {

using Lines = std::span<const std::string_view>;
using Index = std::ptrdiff_t;

// Myers's method takes time and memory by the square of the number of edits.
constexpr Index most_edits = 1000;
constexpr Index steps_per_line = 100;

// An old line and a new one that are taken to be the same.
struct Match {
  std::size_t before = 0;
  std::size_t after = 0;
};

// For each number of edits, and each diagonal (old position minus new), the farthest old position reached.
class Fronts {
 public:
  Index& at(Index edits, Index diagonal) {
    const auto index = static_cast<std::size_t>((edits * (edits + 1) / 2) + ((diagonal + edits) / 2));
    if (index == positions_.size()) positions_.push_back(0);
    return positions_[index];
  }

  bool comes_by_insertion(Index edits, Index diagonal) {
    return diagonal == -edits ||
           (diagonal != edits && at(edits - 1, diagonal - 1) < at(edits - 1, diagonal + 1));
  }

  // Just after the last edit.
  Index start(Index edits, Index diagonal) {
    if (edits == 0) return 0;
    return comes_by_insertion(edits, diagonal) ? at(edits - 1, diagonal + 1)
                                               : at(edits - 1, diagonal - 1) + 1;
  }

  std::vector<Match> trace_back(Index edits, Index diagonal) {
    std::vector<Match> matches;
    for (; edits >= 0; --edits) {
      for (Index position = at(edits, diagonal) - 1; position >= start(edits, diagonal); --position) {
        matches.push_back(
            {static_cast<std::size_t>(position), static_cast<std::size_t>(position - diagonal)});
      }
      if (edits > 0) diagonal += comes_by_insertion(edits, diagonal) ? 1 : -1;
    }
    std::ranges::reverse(matches);
    return matches;
  }

 private:
  std::vector<Index> positions_;
};

// Myers, "An O(ND) Difference Algorithm and Its Variations" (1986). Nothing if it would take long.
std::optional<std::vector<Match>> match_most(Lines before, Lines after) {
  const Index old_count = std::ssize(before);
  const Index new_count = std::ssize(after);
  Index steps_left = steps_per_line * (old_count + new_count + 1);
  Fronts fronts;
  for (Index edits = 0; edits <= most_edits && steps_left > 0; ++edits) {
    for (Index diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const Index start = fronts.start(edits, diagonal);
      Index position = start;
      while (position < old_count && position - diagonal < new_count &&
             before[position] == after[position - diagonal]) {
        ++position;
      }
      steps_left -= 1 + position - start;
      fronts.at(edits, diagonal) = position;
      if (position >= old_count && position - diagonal >= new_count)
        return fronts.trace_back(edits, diagonal);
    }
  }
  return std::nullopt;
}

std::vector<Match> match_unique(Lines before, Lines after) {
  struct Seen {
    int in_before = 0;
    int in_after = 0;
    std::size_t new_position = 0;
  };
  std::unordered_map<std::string_view, Seen> seen;
  for (const std::string_view line : before) ++seen[line].in_before;
  for (std::size_t position = 0; position < after.size(); ++position) {
    Seen& line = seen[after[position]];
    ++line.in_after;
    line.new_position = position;
  }
  std::vector<Match> matches;
  for (std::size_t position = 0; position < before.size(); ++position) {
    const Seen& line = seen[before[position]];
    if (line.in_before == 1 && line.in_after == 1) matches.push_back({position, line.new_position});
  }
  return matches;
}

// The longest selection that is in order on both sides.
std::vector<Match> keep_in_order(const std::vector<Match>& matches) {
  constexpr std::size_t none = SIZE_MAX;
  std::vector<std::size_t> best_ends;
  std::vector<std::size_t> previous;
  for (const Match& match : matches) {
    const auto end = std::ranges::lower_bound(best_ends, match.after, {},
                                              [&](std::size_t index) { return matches[index].after; });
    previous.push_back(end == best_ends.begin() ? none : *(end - 1));
    (end == best_ends.end() ? best_ends.emplace_back() : *end) = previous.size() - 1;
  }
  std::vector<Match> kept;
  for (std::size_t index = best_ends.empty() ? none : best_ends.back(); index != none;
       index = previous[index]) {
    kept.push_back(matches[index]);
  }
  std::ranges::reverse(kept);
  return kept;
}

// The parts of `whole` that lie between matches, which count from its beginning.
std::vector<Replacement> gaps_between(std::vector<Match> matches, const Replacement& whole) {
  matches.push_back({whole.old_end - whole.old_begin, whole.new_end - whole.new_begin});
  std::vector<Replacement> gaps;
  Match next;
  for (const Match& match : matches) {
    if (match.before > next.before || match.after > next.after) {
      gaps.push_back({whole.old_begin + next.before, whole.old_begin + match.before,
                      whole.new_begin + next.after, whole.new_begin + match.after});
    }
    next = {match.before + 1, match.after + 1};
  }
  return gaps;
}

}  // namespace

std::vector<Replacement> compare_lines(Lines before, Lines after) {
  const Replacement whole{.old_end = before.size(), .new_end = after.size()};
  if (auto matches = match_most(before, after)) return gaps_between(std::move(*matches), whole);

  // Lines that occur once on each side divide the work.
  std::vector<Replacement> replacements;
  for (const Replacement& gap : gaps_between(keep_in_order(match_unique(before, after)), whole)) {
    auto matches = match_most(before.subspan(gap.old_begin, gap.old_end - gap.old_begin),
                              after.subspan(gap.new_begin, gap.new_end - gap.new_begin));
    const std::vector<Replacement> parts =
        gaps_between(std::move(matches).value_or(std::vector<Match>{}), gap);
    replacements.insert(replacements.end(), parts.begin(), parts.end());
  }
  return replacements;
}

}  // namespace nexa::open
