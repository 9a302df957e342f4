#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

#include "journal/store.h"

namespace nexa::runtime {

// A request that cannot be granted. Nothing has changed.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Refusal{fmt::format(format, std::forward<Arguments>(arguments)...)};
}

// Starting again would repeat what an unfinished run of the same job has begun to write.
class UnfinishedTwin : public Refusal {
 public:
  explicit UnfinishedTwin(journal::RunRecord twin)
      : Refusal{"an unfinished run of this program and these inputs has begun to write"},
        twin_{std::move(twin)} {}

  const journal::RunRecord& twin() const { return twin_; }

 private:
  journal::RunRecord twin_;
};

}  // namespace nexa::runtime
