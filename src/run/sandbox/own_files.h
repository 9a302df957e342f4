#pragma once

#include <functional>
#include <string>
#include <vector>

namespace nexa::run {

// An attachment: what a run stands on, and so keeps from models and from confined code. The paths are
// absolute, with no symbolic link in them.
struct OwnFiles {
  // These may be read, but not changed.
  std::vector<std::string> sources;
  // The store and its side files, which may be neither.
  std::vector<std::string> store;
  // A store is made at first need, but a sandbox can hide only what exists.
  std::function<void()> open_store;
};

}  // namespace nexa::run
