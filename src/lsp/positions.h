#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "value/objects.h"

namespace nexa::lsp {

// Between byte offsets and the protocol's positions, whose columns count UTF-16 units and whose lines may
// also end in a lone CR. It keeps a view of the text.
class Positions {
 public:
  explicit Positions(std::string_view text);

  // One beyond its line or the text means the end of that.
  std::size_t offset_of(const Value& position) const;
  Value range_of(std::size_t begin, std::size_t end) const;

 private:
  Value position_of(std::size_t offset) const;

  std::string_view text_;
  std::vector<std::size_t> line_starts_{0};
};

}  // namespace nexa::lsp
