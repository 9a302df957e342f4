#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "vm/code/program.h"

namespace nexa::vm {

// Which globals can be read while a method runs. If the global that holds its receiver cannot, the method
// need not work on a copy. Every function and method must have been compiled.
class Reach {
 public:
  explicit Reach(const Program& program);

  bool may_read(std::string_view method, std::uint32_t global);

 private:
  struct Reads {
    // It calls what the compiler cannot see, or waits, and so lets other tasks run.
    bool may_be_any = false;
    std::unordered_set<std::uint32_t> globals;
  };

  Reads follow(std::string_view method) const;
  // False if the instruction could lead anywhere. Adds the chunks that it calls to `pending`.
  bool step(const Instruction& instruction, std::vector<const Chunk*>& pending) const;
  bool add_methods(std::string_view name, std::vector<const Chunk*>& pending) const;

  const Program& program_;
  std::unordered_multimap<std::string_view, const Chunk*> own_methods_;
  // For the name of each builtin method, whether every one of that name runs to its end without waiting.
  std::unordered_map<std::string_view, bool> is_plain_;
  std::unordered_map<std::string_view, Reads> known_;
};

}  // namespace nexa::vm
