#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "value/limits.h"
#include "value/objects.h"

namespace nexa {

// What display, JSON and the portable form have in common: text from nested values, within the limits.
class NestedText {
 public:
  // `purpose` completes "nested too deeply to ...".
  NestedText(std::string& out, std::string_view purpose) : out_{out}, purpose_{purpose} {}

  std::size_t depth() const { return depth_; }

  void append(std::string_view text) {
    limits::check_string(out_.size() + text.size());
    out_ += text;
  }

  // `write` appends the text of `container`. A long text is copied when its container comes again, so a
  // value that shares its parts exponentially reaches the size limit at once.
  template <class Write>
  void nest(const Value& container, const Write& write) {
    if (depth_ == limits::nesting) limits::refuse_nesting(purpose_);
    const Position position{container.as_object(), depth_};
    if (const auto known = written_.find(position); known != written_.end()) {
      limits::check_string(out_.size() + known->second.size);
      out_.append(out_, known->second.start, known->second.size);
      return;
    }

    const std::size_t start = out_.size();
    ++depth_;
    write();
    --depth_;
    const std::size_t size = out_.size() - start;
    if (size >= long_bytes && container.is_shared())
      written_.emplace(position, Written{container, start, size});
  }

 private:
  static constexpr std::size_t long_bytes = 4096;

  // The depth decides the indentation.
  using Position = std::pair<const Object*, std::size_t>;
  struct Written {
    // Keeps its address from being used again.
    Value container;
    std::size_t start;
    std::size_t size;
  };

  std::string& out_;
  std::string_view purpose_;
  std::size_t depth_ = 0;
  std::map<Position, Written> written_;
};

}  // namespace nexa
