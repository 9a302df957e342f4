#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "io/loop.h"

namespace nexa::simulator {

// The standard fixes what its engines give, but not its distributions, and a seed must mean the same
// everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_{seed} {}

  std::uint64_t next() { return engine_(); }
  // Both ends are included.
  int between(int low, int high) {
    return low + static_cast<int>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  std::size_t below(std::size_t count) { return next() % count; }
  // Never, for 0.
  bool one_in(int count) { return count > 0 && between(1, count) == 1; }
  io::Duration up_to(io::Duration longest) {
    return io::Duration{between(0, static_cast<int>(longest.count()))};
  }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace nexa::simulator
