#pragma once

#include <span>
#include <string_view>

// The files of src/python/worker, as they were at build time.
namespace nexa::python {

struct Module {
  std::string_view name;
  std::string_view source;
};

// Short enough for a command line.
std::string_view bootstrap_source();
// In the order in which they load.
std::span<const Module> worker_modules();

}  // namespace nexa::python
